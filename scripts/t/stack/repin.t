# Following a made-up upstream release, with and without a conflict.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use ToyProject;
use Uncontended::Sys::Files qw(read_file sha256_file write_file);

my $toy = ToyProject->new;
my ($edit, $patches) = map { $toy->path($_) } qw(edit patches);

# A release in which one line of src/two.c differs.  Our patch changes line 10.
sub release ($version, $line)
{
	return (
		'configure.ac' => "AC_INIT([PostgreSQL], [$version])\n",
		'src/two.c' => join('',
			"new top\n",
			map { $_ == $line ? "upstream\n" : "two $_\n" } 1 .. 20));
}

for my $kind (qw(tree checkout))
{
	my $newer = $toy->$kind("newer-$kind", release('18.7', 8));
	my $before = $toy->snapshot($newer);

	like($toy->make('apply', "PGSRC=$newer"),
		qr/\Afailed.*MERGE=1/s, "a newer $kind needs MERGE=1");
	like($toy->make('apply', "PGSRC=$newer", 'MERGE=1'),
		qr/\Aok.*untested/s, 'which warns');
	like(
		read_file("$newer/src/two.c"),
		qr/upstream\ntwo 9\ntwo patched/,
		'and merges');
	like($toy->make('apply', "PGSRC=$newer", 'MERGE=1'),
		qr/\Aok.*already/s, 'once');
	$toy->make('unapply', "PGSRC=$newer");
	is_deeply($toy->snapshot($newer), $before, 'unapply restores it');
}

my $clash = $toy->tree('clash', release('18.7', 10));
my $before = $toy->snapshot($clash);
like(
	$toy->make('apply', "PGSRC=$clash", 'MERGE=1'),
	qr{\Afailed.*wal/two.patch conflicts in src/two.c}s,
	'a conflict is named');
is_deeply($toy->snapshot($clash), $before, 'and changes nothing');
like(
	$toy->make(
		'apply', 'PGSRC=' . $toy->tree('major', release('19.0', 1)),
		'MERGE=1'),
	qr/\Afailed.*is PostgreSQL 19.0/s,
	'another major version is not tried');

like(
	$toy->make('repin', "TARBALL=$patches/series"),
	qr/\Afailed.*not a tarball/s,
	'repin needs a release');

my $clean =
  $toy->pack_release($toy->tmp . '/18.7.tar.bz2', release('18.7', 8));
like(
	$toy->make('repin', "TARBALL=$clean"),
	qr/\Aok.*pin is now 18.7/s,
	'a clean repin');
is( read_file("$patches/upstream"),
	"version = 18.7\nsha256 = " . sha256_file($clean) . "\n",
	'moves the pin');
$toy->make;
like(
	read_file($toy->path('build/patched/bin/postgres')),
	qr/upstream\ntwo 9\ntwo patched/,
	'and builds');

my $conflicting =
  $toy->pack_release($toy->tmp . '/18.8.tar.bz2', release('18.8', 10));
$before = $toy->snapshot($patches);
like(
	$toy->make('repin', "TARBALL=$conflicting"),
	qr{\Afailed.*wal/two.patch conflicts.*rebase --continue}s,
	'a conflicting one names the patch and the way on');
write_file("$edit/src/two.c", "resolved\n");
$toy->git($edit, qw(add --all));
$toy->git($edit, qw(-c core.editor=true rebase --continue));
like(
	$toy->make('export'),
	qr/\Afailed.*make repin/s,
	'export does not mix releases');
is_deeply($toy->snapshot($patches), $before, 'nothing has changed so far');

like(
	$toy->make('repin', "TARBALL=$conflicting"),
	qr/\Aok.*pin is now 18.8/s,
	'a second run finishes');
like(read_file("$patches/wal/two.patch"),
	qr/^\+resolved/m, 'with the resolution');

done_testing();
