# Where the tarball comes from.  Stand-ins play curl and apt.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use ToyProject;
use Uncontended::Sys::Files qw(read_file write_file);

my $toy = ToyProject->new;
my $cached = $toy->cached_tarball;
my $good = $toy->tmp . '/good tarball.bz2';
my $wrong =
  $toy->pack_release($toy->tmp . '/wrong.bz2', 'src/toy.h' => 'other');

rename $cached, $good or die "cannot move the tarball: $!";

sub build_with (%stubs)
{
	my $stubs =
	  $toy->stubs(curl => 'exit 6', 'apt-get' => 'exit 100', %stubs);

	$toy->make('clean');
	return $toy->command([qw(make stock)], PATH => "$stubs:$ENV{PATH}");
}

sub serving ($file)
{
	return qq{while [ "\$1" != --output ]; do shift; done; cp '$file' "\$2"};
}

like(
	build_with(),
	qr/\Afailed.*--tarball.*move the pin/s,
	'no source: the ways on');
like(
	build_with(curl => serving($wrong)),
	qr/\Afailed.*pinned SHA-256/s,
	'a download with a wrong hash is refused');
ok(!-e $cached, 'and not kept');

write_file($cached, substr read_file($good), 0, 100);
like(build_with(curl => serving($good)),
	qr/\Aok/, 'a cut-off file is fetched again');
like(build_with(), qr/\Aok/, 'and then comes from the cache');

unlink $cached;
like(
	build_with(
		'apt-cache' => 'printf "Version: 18.7-1\nVersion: 18.6-3\n"',
		'apt-get' => <<"END"),
case "\$*" in
indextargets*) echo 'file:/security Debian-Security'; echo 'file:/mirror Debian' ;;
*SourceList=*Lists=*update) grep -q 'file:/mirror ' "\${1#*=}" ;;
*postgresql-18=18.6-3) cp '$good' postgresql-18_18.6.orig.tar.bz2 ;;
*) exit 100 ;;
esac
END
	qr/\Aok/,
	"Debian's source package is asked for by version");

unlink $cached;
like(
	$toy->command([ './configure', "--tarball=$wrong" ]),
	qr/\Afailed.*is not PostgreSQL 18.6/s,
	'--tarball with a wrong hash is refused');
$toy->command([ './configure', "--tarball=$good" ]);
like(build_with(), qr/\Aok/, 'and the right one is used');
write_file($good, read_file($wrong));
like(build_with(), qr/\Afailed.*is not PostgreSQL 18.6/s,
	'unless it changes');

done_testing();
