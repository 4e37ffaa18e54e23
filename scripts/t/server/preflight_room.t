# How much of a stopped cluster pg_preflight copies, and where to.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Preflight qw(preflight);
use Test::More;
use Uncontended::Sys::Files qw(make_dir names_in write_file);
use Uncontended::Sys::Run   qw(run try_run);

my $patched = $ENV{PATCHED_PREFIX};
my $tmp = PostgreSQL::Test::Utils::tempdir_short;
my $node = PostgreSQL::Test::Cluster->new('main', install_path => $patched);
my $data = $node->data_dir;

$node->init;

# The MultiXacts reach into a later segment of both their folders.
run([
	"$patched/bin/pg_resetwal",
	'-m' => '131072,131072',
	'-O' => 157056,
	$data
]);
run([
		qw(truncate --size=30M),
		map { "$data/pg_multixact/$_/0001" } qw(members offsets)
	]);
run([
		qw(truncate --size=8K),
		map { "$data/pg_multixact/$_" } qw(members/0003 offsets/0002)
	]);
$node->start;

my $catalog = $node->safe_psql(
	'postgres', q{
	CREATE TABLE t AS SELECT lo_from_bytea(0, string_agg(sha512(n::text::bytea), '')) FROM generate_series(1, 400000) n;
	BEGIN; SELECT FROM t FOR KEY SHARE; SAVEPOINT s; SELECT FROM t FOR UPDATE; END;
	VACUUM FULL pg_largeobject;
	SELECT pg_relation_filepath('pg_cast')});
$node->stop;

my (undef, $out, $err) = try_run(
	[
		'prlimit', '--fsize=' . 20 * 1024**2,
		"$patched/bin/pg_preflight", $data
	]);
like(
	"$out$err",
	qr/^Nothing found\.\n\z/m,
	'large objects and old MultiXacts are not copied');

# The server never opens a segment that comes after a short one.
run([ qw(truncate --size=100M), "$data/$catalog.2" ]);
{
	write_file("$tmp/bin/df",
		"#!/bin/sh\necho disk 99999 48799 51200 49% /\n");
	chmod 0755, "$tmp/bin/df";
	local $ENV{PATH} = "$tmp/bin:$ENV{PATH}";
	like(
		preflight($patched, $data),
		qr/\A2\n.*takes 1\d\d MB.* has 50 MB free\nhint: Set TMPDIR/,
		'a copy that would not fit is not begun');
}

local $ENV{TMPDIR} =
  make_dir("$tmp/a folder with a name that is too long for a socket");
like(
	preflight($patched, $data),
	qr/\A0\n.*^Copying 1\d\d MB of catalogs to \Q$ENV{TMPDIR}/ms,
	'a large one is announced, and goes to TMPDIR');
is_deeply([ names_in($ENV{TMPDIR}) ], [], 'from where it is removed');

done_testing();
