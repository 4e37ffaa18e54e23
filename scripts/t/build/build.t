# Configuring, building and installing, on a toy PostgreSQL.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use ToyProject;
use Uncontended::Sys::Files qw(make_dir read_file write_file);
use Uncontended::Sys::Run   qw(find_program);

my $toy = ToyProject->new;
my $server = $toy->path('build/patched/bin/postgres');
my $patch = $toy->path('patches/wal/two.patch');

# The objects compiled since the last call.
sub compiled ()
{
	my $list = $toy->path('build/work/patched/obj/compiled');
	my @objects = -e $list ? sort split ' ', read_file($list) : ();

	unlink $list;
	return "@objects";
}

like(
	$toy->command(
		[qw(make -j3 stock all)],
		MAKELEVEL => 1,
		PGHOST => 'real',
		PGDATA => '/real'),
	qr/\Aok/,
	"MAKELEVEL and PG variables do not reach PostgreSQL's make");
like(
	read_file($server),
	qr/one patched.*two patched/s,
	'patched has the patches');
unlike(read_file($toy->path('build/stock/bin/postgres')),
	qr/patched/, 'stock has not');
like(read_file($server), qr/--enable-depend/, 'headers are tracked');
is(compiled(), 'one.o two.o', 'the first build compiles everything');

unlike($toy->make, qr/Compiling/, 'the second does nothing');

$toy->replace($patch, 'two patched', 'two changed');
$toy->make;
is(compiled(), 'two.o', 'a changed patch rebuilds only its file');
like(read_file($server), qr/two changed/, 'and is installed');

write_file($toy->path('patches/series'), "# one only\nbase/one.patch\n");
$toy->make;
unlike(read_file($server), qr/two changed/, 'a dropped patch is undone');
write_file($toy->path('patches/series'), "base/one.patch\nwal/two.patch\n");

$toy->replace($patch, 'two changed', 'BROKEN');
like(
	$toy->make,
	qr{\Afailed.*\| BROKEN.*log is \S+/patched-compiling.log}s,
	"a failure shows the log's end and its path");
$toy->replace($patch, 'BROKEN', 'two again');

like($toy->command(['make'], TOY_KILL => ' '),
	qr/\Afailed/, 'a build is killed');
$toy->make;
like(read_file($server), qr/two again/,
	'and its half-written object is not used');

$toy->replace($patch, '-two 10', '-other');
like(
	$toy->make,
	qr{\Afailed.*wal/two.patch does not apply}s,
	'a bad patch is named');
$toy->replace($patch, '-other', '-two 10');

compiled();
$toy->command(
	[ qw(./configure --with-extra CFLAGS=-O3 --prefix), "/opt/a b\xC3\xA9" ]);
$toy->make;
is(compiled(), 'one.o two.o', 'new options rebuild everything');
like(
	read_file($server),
	qr/--with-extra CFLAGS=-O3/,
	'and are passed through');

my $installed = $toy->tmp . "/dest dir/opt/a b\xC3\xA9";
$toy->make('install', 'DESTDIR=' . $toy->tmp . '/dest dir');
ok(-x "$installed/bin/postgres", 'install honours the prefix and DESTDIR');
like($toy->command([ "$installed/bin/pgbench-compare", '--help' ]),
	qr/\Aok.*wal-1m/s, 'and brings pgbench-compare');
unlink "$installed/share/patches";
like(
	$toy->make('install', 'DESTDIR=' . $toy->tmp . '/dest dir'),
	qr/\Afailed.*we did not install/s,
	"and leaves someone else's server alone");

like($toy->command([qw(./configure --help)]), qr/\Aok.*--tarball/s, '--help');
like($toy->command([qw(./configure --libdir=/x)]),
	qr/\Afailed.*--prefix/s, 'a split installation is refused');
$toy->command([qw(./configure --no-such-option)]);
like(
	$toy->make,
	qr/\Afailed.*unrecognized options/s,
	'a bad option is reported');
$toy->command(['./configure']);

my $cluster = $toy->path('build/patched/data/PG_VERSION');
write_file($cluster, '');
like($toy->make($_), qr/\Afailed.*is a cluster/s, "$_ spares a cluster")
  for qw(all clean);
unlink $cluster;

$toy->make('edit');
write_file($toy->path('edit/config.status'), '');
like(
	$toy->make,
	qr/\Aok.*edit\/ has work/s,
	'a build inside edit/ does no harm');
$toy->make('clean');
ok(!-e $toy->path('build') && -e $toy->path('edit/config.status'),
	'clean removes build/ and keeps edit/');

my $spaced = ToyProject->new("a project's folder");
like($spaced->make, qr/\Aok/, 'a checkout with a space builds');
my $outside = readlink $spaced->path('build/work');
ok(-x $spaced->path('build/patched/bin/postgres') && $outside, 'elsewhere');
$spaced->make('clean');
ok(!-e $outside, 'and clean finds that place');

my $private = ToyProject->new;
chmod 0700, $private->tmp;
like($private->make, qr/\Aok/, 'a checkout in a private home builds');
is(!!-l $private->path('build/work'), $> == 0, 'elsewhere, if we are root');
is((stat $private->tmp)[2] & 0777, 0700, 'and the home stays private');

# A machine with few tools, and with Fedora's package manager or Debian's.
my $bare = make_dir($toy->tmp . '/bare');
symlink find_program($_), "$bare/$_"
  for qw(sh perl dirname cat cut grep sort xargs echo id sed uniq make tar);
for my $system ([ dnf => 'zlib-devel' ], [ 'apt-get' => 'zlib1g-dev' ])
{
	my ($manager, $zlib) = @$system;
	my $path = "$bare:" . $toy->stubs($manager => 'exit 1');

	like(
		$toy->command(['./configure'], PATH => $path),
		qr/\Afailed.*missing: bison bzip2 flex gcc .*$zlib\n.*$manager install/s,
		"all missing tools are listed at once for $manager");
}

done_testing();
