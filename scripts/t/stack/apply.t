# "make apply" and "make unapply" on every kind of tree.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use ToyProject;
use Uncontended::Sys::Files qw(read_file write_file);
use Uncontended::Sys::Run   qw(run);

my $toy = ToyProject->new;

sub round_trip ($dir, $kind)
{
	my $before = $toy->snapshot($dir);

	like(
		$toy->make('apply', "PGSRC=$dir"),
		qr/\Aok\nApplied 2/,
		"$kind: apply");
	like(read_file("$dir/src/two.c"), qr/two patched/, 'patches it');

	my $patched = $toy->snapshot($dir);
	like($toy->make('apply', "PGSRC=$dir"), qr/\Aok\n.*already/, 'once');
	is_deeply($toy->snapshot($dir), $patched, 'and only once');

	like($toy->make('unapply', "PGSRC=$dir"), qr/\Aok\n.*Removed/s,
		'unapply');
	is_deeply($toy->snapshot($dir), $before, 'restores every byte');
	like($toy->make('unapply', "PGSRC=$dir"),
		qr/\Aok\n.*does not have/, 'once');
	return;
}

sub refused ($target, $dir, $cause, $name)
{
	my $before = $toy->snapshot($dir);

	like($toy->make($target, "PGSRC=$dir"),
		qr/\Afailed\n.*$cause.*\nhint: /s, $name);
	is_deeply($toy->snapshot($dir), $before, 'and the tree is as it was');
	return;
}

sub patch_by_hand ($dir, @names)
{
	run([qw(patch -p1)],
		dir => $dir,
		input => read_file($toy->path("patches/$_.patch"))) for @names;
	return $dir;
}

round_trip($toy->tree('plain'), 'an unpacked tarball');
round_trip($toy->tree(q{it's $HOME; "odd"}), 'a name full of shell');

my @records = map {
	my $tree = $toy->tree("record$_");
	$toy->command([ qw(make apply), "PGSRC=$tree" ], PERL_HASH_SEED => $_);
	read_file("$tree/.pg-uncontended")
} 1 .. 4;
is($_, $records[0], 'the record has the same bytes each time')
  for @records[ 1 .. 3 ];

my $git = $toy->checkout('git');
my $head = $toy->git($git, qw(rev-parse HEAD));
round_trip($git, 'a checkout with no user name');
is($toy->git($git, qw(rev-parse HEAD)), $head, 'its branch is back');

$toy->git($git, qw(worktree add --quiet ../worktree));
round_trip($toy->tmp . '/worktree', 'a worktree');
round_trip($toy->tree('git/nested'), "a tarball inside another's checkout");

$toy->git($toy->tmp, qw(clone --quiet --config core.autocrlf=true git crlf));
like(read_file($toy->tmp . '/crlf/src/one.c'),
	qr/\r\n/, 'autocrlf is at work');
round_trip($toy->tmp . '/crlf', 'a checkout with CRLF files');

write_file("$git/src/toy.h", "staged\n");
$toy->git($git, qw(add src/toy.h));
round_trip($git, 'uncommitted work in other files');
like($toy->git($git, qw(status --short)), qr{^M  src/toy.h}m, 'stays staged');

$toy->replace("$git/src/two.c", 'two 20', 'mine');
refused(
	'apply', $git,
	'uncommitted work.*two.c',
	'work in a patched file is refused');
is($toy->git($git, qw(rev-parse HEAD)), $head, 'and so is its branch');

my $built_on = $toy->checkout('built-on');
$toy->make('apply', "PGSRC=$built_on");
is( $toy->git($built_on, qw(log --format=%s)),
	"Change wal/two\nChange base/one\nrelease\n",
	'a checkout gets commits');
write_file("$built_on/mine", '');
$toy->commit($built_on, 'mine');
refused(
	'unapply', $built_on,
	'commits of yours',
	"the user's commits are kept");

my $amended = $toy->checkout('amended');
$toy->make('apply', "PGSRC=$amended");
write_file("$amended/src/toy.h", 'mine');
$toy->git($amended, qw(commit --quiet --all --amend --no-edit));
refused(
	'unapply', $amended,
	'may hold your work',
	'and so is work amended into ours');

mkdir "$built_on/.git/rebase-merge";
refused('apply', $built_on, 'middle of a rebase', 'a rebase is left alone');

refused(
	'apply',
	$toy->tree('old', 'configure.ac' => 'AC_INIT([PostgreSQL], [17.2])'),
	'is PostgreSQL 17.2',
	'another version is refused');
refused('apply', $toy->tmp . '/plain/src',
	'not the top', 'so is another folder');
like($toy->make('apply'), qr/\Afailed\n.*PGSRC is not set/, 'and no folder');
refused(
	'apply',
	$toy->$_("misfit-$_", 'src/two.c' => "mine\n"),
	'wal/two.patch does not fit',
	"a misfit in a $_ is named") for qw(tree checkout);
refused(
	'apply',
	$toy->tree(
		'stale',
		'src/Makefile.global' => "autodepend = \n",
		'src/backend/access/transam/xlog.o' => ''),
	'objects would go stale',
	'objects without dependencies are noticed');

refused(
	'apply',
	$toy->tree(
		'half-built',
		'src/Makefile.global' => "autodepend = yes\n",
		'src/port/path.o' => ''),
	'would go stale, such as \S+path.o',
	'whichever they are, and whatever the tree is configured for now');
round_trip(
	$toy->tree(
		'tracked',
		map { $_ => '' }
		  qw(src/path.o src/path_srv.o src/.deps/path.Po build/path.c.o)),
	"tracked objects, and Meson's");

for my $kind (qw(tree checkout))
{
	my $half = $toy->$kind("half-$kind");
	my $before = $toy->snapshot($half);

	refused(
		'apply',
		patch_by_hand($half, 'base/one'),
		'part of the stack',
		"a half-patched $kind is refused");
	$toy->make('unapply', "PGSRC=$half");
	is_deeply($toy->snapshot($half), $before, 'and unapply cures it');
}

my $plain = $toy->tree('edited');
my $pristine = $toy->snapshot($plain);
$toy->make('apply', "PGSRC=$plain");
$toy->replace("$plain/src/one.c", 'one patched', 'one mine');
refused(
	'unapply', $plain,
	'changed after.*one.c',
	'unapply keeps later edits to our lines');
$toy->replace("$plain/src/one.c", 'one mine', 'one patched');

# As if killed half way, and the patches have changed since.
$toy->replace("$plain/src/two.c", 'two patched', 'two 10');
$toy->replace($toy->path('patches/base/one.patch'),
	'one patched', 'one newer');
refused('apply', $plain, 'another version', 'an older stack is noticed');
$toy->make('unapply', "PGSRC=$plain");
is_deeply($toy->snapshot($plain), $pristine, 'and comes off all the same');

$toy->replace($toy->path("patches/$_"), "\n", "\r\n")
  for qw(series upstream base/one.patch wal/two.patch);
round_trip($toy->$_("crlf-patches-$_"), "CRLF patches on a $_")
  for qw(tree checkout);

done_testing();
