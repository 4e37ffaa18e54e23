# "make unapply" in a tree like Debian's, where quilt applies patches too.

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
my %theirs = (
	'debian/patches/series' => "theirs\n",
	'debian/patches/theirs' =>
	  "--- a/src/two.c\n+++ b/src/two.c\n\@\@ -2,3 +2,3 \@\@\n two 2\n-two 3\n+theirs\n two 4\n"
);

sub quilt ($dir, @args)
{
	return run(
		[ qw(quilt --quiltrc -), @args ],
		dir => $dir,
		env => { QUILT_PATCHES => 'debian/patches' });
}

sub comes_off ($dir, $name)
{
	like($toy->make('unapply', "PGSRC=$dir"), qr/\Aok.*Removed/s, $name);
	like(
		read_file("$dir/src/two.c"),
		qr/theirs.*two 10/s,
		"quilt's change stays");
	quilt($dir, qw(pop -a -R));
	is( read_file("$dir/src/two.c"),
		join('', map { "two $_\n" } 1 .. 20),
		'and can be popped');
	return;
}

my $first = $toy->tree('quilt-first', %theirs);
quilt($first, qw(push -a));
$toy->make('apply', "PGSRC=$first");
comes_off($first, 'on top of quilt');

my $later = $toy->tree('quilt-later', %theirs);
$toy->make('apply', "PGSRC=$later");
quilt($later, qw(push -a));
comes_off($later, 'from under quilt');

my $forced = $toy->tree('forced', %theirs);
quilt($forced, qw(push -a));
$toy->make('apply', "PGSRC=$forced");
quilt($forced, qw(pop -af));
like($toy->make('unapply', "PGSRC=$forced"),
	qr/\Aok/, 'after a pop by force, as dpkg-source does');
unlike(read_file("$forced/src/one.c") . read_file("$forced/src/two.c"),
	qr/patched|theirs/, 'nothing is left');

my @names = qw(base/one.patch wal/two.patch);
my $listed = $toy->tree(
	'listed', %theirs,
	'debian/patches/series' => join('', map { "$_\n" } 'theirs', @names),
	map { ("debian/patches/$_" => read_file($toy->path("patches/$_"))) }
	  @names);
quilt($listed, qw(push -a));
comes_off($listed, 'pushed by quilt itself');

write_file(
	"$listed/debian/patches/series", join '',
	map { "$_\n" } @names, 'theirs');
quilt($listed, qw(push -a));
like(
	$toy->make('unapply', "PGSRC=$listed"),
	qr/\Afailed.*on top of the stack.*quilt pop/s,
	'unless others lie on it');

my $namesake = $toy->tree(
	'namesake',
	'debian/patches/series' => "my-two.patch\n",
	'debian/patches/my-two.patch' => $theirs{'debian/patches/theirs'});
quilt($namesake, qw(push -a));
$toy->make('apply', "PGSRC=$namesake");
comes_off($namesake, 'beside a patch that is named like one of ours');

done_testing();
