# A later release, when no mirror has the pinned one any more.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use ToyProject;
use Uncontended::Sys::Files qw(append_file read_file sha256_file);

my $toy = ToyProject->new;
my $offline =
  $toy->stubs(curl => 'exit 6', 'apt-get' => 'exit 100') . ":$ENV{PATH}";
my $pinned = $toy->tmp . '/pinned.tar.bz2';
my $server = $toy->path('build/patched/bin/postgres');
my $edit = $toy->path('edit');

# Our patch changes line 10, and has 9 and 11 for context.
sub release ($version, $line)
{
	return $toy->pack_release(
		$toy->tmp . "/$version.tar.bz2",
		'configure.ac' => "AC_INIT([PostgreSQL], [$version])\n",
		'src/two.c' => join '',
		"new top\n", map { $_ == $line ? "upstream\n" : "two $_\n" } 1 .. 20);
}

sub offline (@command)
{
	return $toy->command(\@command, PATH => $offline);
}

my ($fits, $clashes) = (release('18.7', 3), release('18.8', 10));

like(
	offline('./configure', "--tarball=$clashes"),
	qr{\Afailed.*wal/two.patch conflicts}s,
	'--tarball: a conflict is named');
like(
	offline('./configure', '--tarball=' . release($_, 3)),
	qr/\Afailed.*is PostgreSQL $_, and/s,
	"$_ is refused") for qw(18.5 19.0);

rename $toy->cached_tarball, $pinned or die "cannot move the tarball: $!";
like(
	offline('./configure', "--tarball=$clashes"),
	qr{\Afailed.*wal/two.patch does not fit}s,
	'and so is a misfit');
like(
	offline('./configure', "--tarball=$fits"),
	qr/\Aok.*18.7 is not the pin/s,
	'a release that fits is taken, with a note');
like(offline('make'), qr/\Aok.*not the pin/s, 'and built');
like(read_file($server), qr/upstream.*two patched/s, 'with the patches');
like(offline('make', 'apply', 'PGSRC=' . $toy->tree('tree')),
	qr/\Aok/, 'apply still takes a tree of the pin');

unlike(
	offline('./configure', "--tarball=$pinned") . offline('make'),
	qr/failed|not the pin/,
	'so does --tarball');
unlike(read_file($server), qr/upstream/, 'and the build follows');
offline('./configure');

# Once we know of later releases, nothing older is built in silence.
my $upstream = $toy->path('patches/upstream');
my $newest = "version = 18.10\nsha256 = " . 'f' x 64 . "\n";
my $listed = $toy->pack_release($toy->tmp . '/18.9.tar.bz2',
	'configure.ac' => "AC_INIT([PostgreSQL], [18.9])\n");
my $later = "\nversion = 18.9\nsha256 = " . sha256_file($listed) . "\n";

append_file($upstream, $later);
like(
	offline(@$_),
	qr/\Aok.*this is PostgreSQL 18.6, and lacks the fixes of 18.9.*configure command\.\n\z/s,
	"$_->[-1] ends with a warning")
  for [ './configure', "--tarball=$pinned" ], ['make'],
  [ 'make', 'DESTDIR=' . $toy->tmp . '/dest', 'install' ];
unlike(offline('./configure', "--tarball=$listed") . offline('make'),
	qr/failed|Warning|yourself/, 'the newest is taken on its listed hash');
like(
	offline(
		'./configure',
		'--tarball='
		  . $toy->pack_release(
			$toy->tmp . '/forged.tar.bz2',
			'configure.ac' => "AC_INIT([PostgreSQL], [18.9])\nmore\n")),
	qr/\Afailed.*is not PostgreSQL 18.9/s,
	'and refused with another');
append_file($upstream, "\n$newest");
like(
	offline('make'),
	qr/\Aok.*this is PostgreSQL 18.9, and lacks the fixes of 18.10/s,
	'until there is a newer one');
offline('./configure');

my $before = $toy->snapshot($toy->path('patches'));
like(
	offline('make', 'repin', "TARBALL=$clashes"),
	qr{\Afailed.*wal/two.patch does not fit src/two.c.*am --continue}s,
	'repin stops at a misfit');
like(
	offline('make', 'repin', "TARBALL=$clashes"),
	qr/\Afailed.*middle of/s,
	'until it is resolved');
is_deeply($toy->snapshot($toy->path('patches')),
	$before, 'and changes nothing');

unlink "$edit/src/two.c.rej";
$toy->replace("$edit/src/two.c", 'upstream', 'resolved');
$toy->git($edit, @$_) for [qw(add --all)], [qw(am --continue)];
like(
	offline('make', 'repin', "TARBALL=$clashes"),
	qr/\Aok.*pin is now 18.8/s,
	'then it finishes');
like(
	read_file($upstream),
	qr/\Aversion = 18.8\n.*\n\Q$later\E\n$newest\z/,
	'and the later releases stay listed');
offline('make');
like(read_file($server), qr/one patched.*resolved/s, 'with every patch');

my $other = ToyProject->new;
unlink $other->cached_tarball;
like(
	$other->command([ qw(make repin), "TARBALL=$fits" ], PATH => $offline),
	qr/\Aok.*pin is now 18.7/s,
	'patches that fit need no help');

done_testing();
