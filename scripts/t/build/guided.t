# --with-pgo never leaves a plain server without saying so.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use ToyProject;
use Uncontended::Sys::Files qw(read_file read_if_there write_file);

my $toy = ToyProject->new;
my $list = $toy->path('build/work/patched/obj/passes');

sub passes ()
{
	my @passes = split ' ', read_if_there($list) // '';

	unlink $list;
	return "@passes";
}

sub optimisation ($name)
{
	return read_file($toy->path("build/$name/share/optimisation"));
}

# The toy has no server to train, so from here on this stands in for the work.
sub train_with ($body)
{
	my $file = $toy->path('scripts/lib/Uncontended/Build/Training.pm');

	write_file($file,
		read_file($file) =~ s/^(sub train \(.*?\n\{\n).*?^\}/$1$body\n}/msr);
	return;
}

my $stubs = $toy->stubs(
	'old-gcc' =>
	  'case "$*" in *partial-training*) echo unknown flag >&2; exit 1 ;; esac; exec gcc "$@"',
	'bare-clang' =>
	  'case "$*" in *-print-prog-name*) echo absent ;; *) exec gcc -D__clang__ "$@" ;; esac'
);

like(
	$toy->command([ qw(./configure --with-pgo), "CC=$stubs/old-gcc" ]),
	qr/\Afailed.*unknown flag.*hint: Use gcc 10/s,
	'a compiler that cannot');
like(
	$toy->command([ qw(./configure --with-pgo), "CC=$stubs/bare-clang" ]),
	qr/\Afailed.*needs llvm-profdata.*hint: .*pgo-clang/s,
	'a missing tool');

$toy->make;
is(optimisation('patched'), "plain\n", 'a plain build says so');
$toy->command([qw(./configure --with-pgo)]);
like(
	$toy->make('install', 'DESTDIR=' . $toy->tmp . '/dest'),
	qr/\Afailed.*the training run failed.*initdb/s,
	'a failed training run is an error');
ok(!-e $toy->tmp . '/dest',
	'and the plain server is not installed in its place');

train_with('return;');
like(
	$toy->make,
	qr/\Afailed.*left no profile/s,
	'so is one that leaves no profile');

my $counts =
  'Cwd::realpath("$prefix/../../../../obj") . "/src/backend/tcop/postgres.gcda"';
train_with(
	qq{return Uncontended::Sys::Files::write_file(\$counts . $counts, 'counts');}
);
passes();
like($toy->make(qw(all stock stock-plain)),
	qr/\Aok/, 'with a profile, it builds');
is(passes(), 'profile-generate profile-use', 'twice');
is( join('', map { optimisation($_) } qw(patched stock stock-plain)),
	"profile-guided\nprofile-guided\nplain\n",
	'stock too, and a plain stock beside them');
unlike(read_file($toy->path('build/patched/bin/postgres')),
	qr/pgo|profile|lto/, "PostgreSQL's configure hears nothing of it");

$toy->make;
is(passes(), '', 'a profile is kept while nothing changes');
$toy->replace($toy->path('patches/wal/two.patch'),
	'two patched', 'two changed');
$toy->make;
is( passes(),
	'profile-generate profile-use',
	'and taken again after a patch has');
$toy->replace($toy->path('scripts/training/shop.sql'), 'LIMIT 10',
	'LIMIT 11');
$toy->make;
is(passes(), 'profile-generate profile-use', 'or the training');

done_testing();
