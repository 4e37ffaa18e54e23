# Choosing subjects, checking each prefix, and the project's own tarball.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use ToyProject;
use Uncontended::Sys::Files qw(read_file sha256_file write_file);
use Uncontended::Sys::Run   qw(run);

my $toy = ToyProject->new;

like($toy->command([qw(./configure --with-patches=wall)]),
	qr/\Afailed.*base,wal/s, 'an unknown subject');
$toy->command([qw(./configure --with-patches=base)]);
$toy->make;
like(
	read_file($toy->path('build/patched/bin/postgres')),
	qr/one patched.*two 10/s,
	'a build has only those chosen');
like(
	$toy->make('apply', 'PGSRC=' . $toy->tree('tree')),
	qr/Applied 1 patches/,
	'and so does apply');
$toy->command(['./configure']);

like($toy->make('check-series'), qr/\Aok.*^2 passed/ms,
	'every prefix builds');
$toy->replace($toy->path('patches/wal/two.patch'),
	'+two patched', '+warning: unused');
like(
	$toy->make('check-series'),
	qr{\Afailed.*wal/two.patch builds with warnings}s,
	'a warning is pinned on its patch');

my $tarball = $toy->path('build/pg-uncontended-0.tar.gz');
$toy->make('dist');
my $first = sha256_file($tarball);

utime 1, 1, $toy->path('configure');
chmod 0600, $toy->path('GNUmakefile');
$toy->git($toy->path(''), qw(init --quiet));
$toy->git($toy->path(''), qw(add configure GNUmakefile patches scripts));
write_file($toy->path('untracked'), '');
$toy->make('dist');
is(sha256_file($tarball), $first, 'dist depends on nothing but the files');

run([ 'tar', '-C', $toy->tmp, '-xf', $tarball ]);
like(
	$toy->command(
		[ qw(make -C), $toy->tmp . '/pg-uncontended-0' ],
		PATH => $toy->stubs(git => 'exit 127') . ":$ENV{PATH}"),
	qr/\Aok/,
	'and builds without git');

done_testing();
