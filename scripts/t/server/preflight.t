# pg_preflight, on running and stopped clusters, in both directions.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use File::Find qw(find);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Preflight qw(preflight);
use Test::More;
use Uncontended::Sys::Files qw(sha256_file write_file);
use Uncontended::Sys::Run   qw(run);

my ($stock, $patched) = @ENV{qw(STOCK_PREFIX PATCHED_PREFIX)};
my $tmp = PostgreSQL::Test::Utils::tempdir_short;
my $node = PostgreSQL::Test::Cluster->new('main', install_path => $patched);
my $data = $node->data_dir;

# A moved copy of ours, which lacks some things.
my $poor = "$tmp/moved";
run([ qw(cp -R), $patched, $poor ]);
unlink "$poor/share/postgresql/extension/citext.control",
  map { "$poor/lib/postgresql/$_.so" } qw(auto_explain hstore test_decoding);

sub contents ()
{
	my %files;

	find(
		{
			no_chdir => 1,
			follow_fast => 1,
			wanted => sub () {
				$files{$_} = (stat)[9] . (-f _ ? sha256_file($_) : '');
			}
		},
		$data);
	return \%files;
}

$node->init(allows_streaming => 'logical');
$node->append_conf('postgresql.conf', "include 'more.conf'");
write_file("$data/more.conf",
	"shared_preload_libraries = 'pg_contention, \"auto_explain\"'\r\n");
$node->append_conf('postgresql.conf', 'uncontended.track_lwlocks = on');
$node->start;
mkdir "$tmp/space";
$node->safe_psql(
	'postgres', qq{
	CREATE TABLESPACE space LOCATION '$tmp/space';
	CREATE DATABASE "a shop's" TABLESPACE space;
	SELECT pg_create_logical_replication_slot('feed', 'test_decoding')});
$node->safe_psql("a shop's",
	'CREATE EXTENSION citext; CREATE EXTENSION hstore; VACUUM FULL');

my $missing =
  qr{\A1\n.*more.conf:1: shared_preload_libraries: library "auto_explain".*"a shop's": extension "citext".*"a shop's": library "\$libdir/hstore"}s;

like(
	preflight($patched, $data, '--to', $stock),
	qr/\A0\n.*running.*Could not check.*Nothing found\.$/s,
	'nothing stands in the way back to stock');

my $output = preflight($poor, $data);
like($output, $missing, 'a running cluster: all that a moved copy lacks');
like($output, qr/slot: library "test_decoding"/, "a slot's plugin too");

# The moved copy borrows what it lacks.
$node->safe_psql(
	'postgres', qq{
	ALTER SYSTEM SET dynamic_library_path = '\$libdir:$patched/lib/postgresql';
	ALTER SYSTEM SET extension_control_path = '\$system:$patched/share/postgresql'}
);
like(preflight($poor, $data),
	qr/\A0\n/, 'a function finds $libdir/hstore on the search path');
$node->safe_psql(
	'postgres', qq{
	ALTER SYSTEM RESET ALL;
	ALTER DATABASE "a shop's" SET dynamic_library_path = '\$libdir:$patched/lib/postgresql';
	ALTER ROLE ALL SET session_preload_libraries = '\$libdir/hstore'});
is_deeply(
	[ preflight($poor, $data) =~ /^  - (.*): library "\$libdir\/hstore"/mg ],
	['every role: session_preload_libraries'],
	"on its database's too, but a preloaded library does not");
$node->safe_psql('postgres',
	q{ALTER DATABASE "a shop's" RESET ALL; ALTER ROLE ALL RESET ALL});

$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION greet() RETURNS event_trigger LANGUAGE plpgsql
		AS $$BEGIN RAISE LOG 'greeted'; END$$;
	CREATE EVENT TRIGGER greeting ON login EXECUTE FUNCTION greet()});
like(preflight($patched, $data), qr/\A0\n/, 'a cluster with a login trigger');
ok(!$node->log_contains('LOG: +greeted'), 'which does not fire');
$node->safe_psql('postgres', 'DROP EVENT TRIGGER greeting');
ok($node->log_contains('LOG: +greeted'), 'as it does for any other client');

$node->append_conf('postgresql.auto.conf', 'wal_insert_locks = 16');
$node->safe_psql('postgres',
	q{INSERT INTO pg_db_role_setting VALUES (0, 0, '{track_lwlocks=on}')});
$node->stop;

my $before = contents();
like(preflight($poor, $data),
	$missing, 'a stopped one, with rewritten catalogs in a tablespace');
like(preflight($patched, $data),
	qr/\A0\n.*stopped/s, 'which suits the whole installation');
like(
	preflight($patched, $data, "--to=$stock"),
	qr/\A1\n.*auto.conf:\d+: wal_insert_locks: unrec.*name it uncontended\.wal_insert_locks.*every role: track_lwlocks/s,
	'settings that stock does not know');
is_deeply(contents(), $before, 'no file has changed');

write_file("$tmp/later postgres",
	"#!/bin/sh\necho 'postgres (PostgreSQL) 18.99 (Debian 18.99-1)'\n");
chmod 0755, "$tmp/later postgres";
write_file("$data/postmaster.opts", qq{$tmp/later postgres "-D" "$data"\n});
like(
	preflight($patched, $data),
	qr/\A1\n.*runs PostgreSQL 18.99, and the target is older/s,
	'an older minor release');

# As on Debian, and with features that our build has not.
mkdir "$tmp/etc";
write_file("$tmp/etc/postgresql.conf",
	"data_directory = '$data'\nbonjour = on\nwork_mem = lots\nwork_mem = 8MB\n"
);
write_file("$tmp/etc/pg_hba.conf",
	"local all all trust\nlocal all all bsd\n");
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE TABLE letters (body xml, title text COLLATE "C");
	CREATE COLLATION gone (locale = 'C');
	CREATE TABLE names (name text COLLATE gone);
	UPDATE pg_collation SET collcollate = 'xx_NOWHERE' WHERE collname = 'gone';
	UPDATE pg_database SET datallowconn = false WHERE datname = 'template1';
	CHECKPOINT});
my $has_xml = !$node->psql('postgres', "SELECT xml '<a/>'");
$node->stop('immediate');

$output = preflight($patched, "$tmp/etc");
like(
	$output,
	qr/postgresql.conf:2: bonjour/,
	'a value that the build cannot take');
unlike($output, qr/work_mem/, 'but not one that a later line replaces');
like($output, qr/pg_hba.conf:2: .*"bsd"/, 'an authentication method');
like($output, qr/locale "xx_NOWHERE"/, 'a locale');
is($output =~ /letters.body need xml/ ? 'found' : 'fine',
	$has_xml ? 'fine' : 'found', 'XML');
like(
	$output,
	qr/Could not check:.*"template1": it allows no.*not shut down cleanly/s,
	'and what it could not check');

write_file("$data/PG_VERSION", "17\n");
like(
	preflight($patched, $data),
	qr/\A1\n.*PostgreSQL 17.*pg_upgrade/s,
	'another version');
like(
	preflight($patched, $tmp),
	qr/\A2\n.*not a data directory.*hint/s,
	'another folder');
like(
	preflight($patched, $data, "--to=$tmp"),
	qr/\A2\n.*no \S+pgbench.*hint/s,
	'no installation');

done_testing();
