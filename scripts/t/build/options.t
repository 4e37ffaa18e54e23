# --like, the libraries of configure's options, and what an installation knows
# of the machine that built it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use ToyProject;
use Uncontended::Sys::Files qw(read_file);

my $toy = ToyProject->new;
my $stubs = $toy->stubs(
	pg_config =>
	  q{echo PostgreSQL 18.4; echo " '--prefix=/usr' '--with-blocksize=16' '--with-pgport=5433'}
	  . q{ '--with-wal-blocksize=16' '--with-extra-version= (a b)' 'CFLAGS=-g -O2' '--with-magic'"},
	older => q{echo PostgreSQL 15.2; echo "'--with-liburing' '--with-pam'"},
	headless =>
	  q{in=$(cat); case $in in *liburing* | *pam_appl*) exit 1 ;; esac});

like(
	$toy->command(
		[ './configure', "--like=$stubs/pg_config", '--with-pgport=5440' ]),
	qr/\Aok.*Not matched \(not an option.*: --with-magic\n.*: --prefix\n.*: CFLAGS\n/s,
	'--like says what it cannot match');
$toy->make;

my $server = read_file($toy->path('build/patched/bin/postgres'));
like(
	$server,
	qr/--with-blocksize=16 --with-wal-blocksize=16 --with-pgport=5440/,
	"takes the rest, under the user's own");
unlike($server, qr/5433|magic|-O2|ccache/,
	'and nothing else; nor is ccache named');
is( read_file(
		$toy->path('build/patched/lib/postgresql/pgxs/src/Makefile.global')),
	"SHELL = /bin/sh\nTAR = tar\nabs_top_srcdir = \$(abspath \$(top_builddir))\n",
	"PGXS has none of this machine's paths");
like(
	$toy->command([ $toy->path('build/patched/bin/pg_preflight'), '--help' ]),
	qr/\Aok\nUsage/,
	'a build has pg_preflight');

my @headless = ('./configure', "CC=$stubs/headless");
like(
	$toy->command([ @headless, "--like=$stubs/older" ]),
	qr/\Afailed.*pg_upgrade.*missing: (?:libpam0g-dev liburing-dev|liburing-devel pam-devel)\n/s,
	"the options' missing libraries are listed at once");
like($toy->command([ @headless, qw(--with-liburing --without-liburing) ]),
	qr/\Aok/, 'unless a later option turns one off');
like(
	$toy->command([qw(./configure --like=/no/pg_config)]),
	qr/\Afailed.*not a program.*hint/s,
	'no such pg_config');
like(
	$toy->command([qw(./configure --like=true)]),
	qr/\Afailed.*not a pg_config/s,
	'another program');

done_testing();
