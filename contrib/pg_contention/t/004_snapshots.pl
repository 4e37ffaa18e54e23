# Copyright (c) 2026, the pg-uncontended developers

# The advice names each kind of holder of an old snapshot, and its remedy works.

use strict;
use warnings FATAL => 'all';
use experimental 'signatures';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(allows_streaming => 1);
$node->append_conf(
	'postgresql.conf', "shared_preload_libraries = 'pg_contention'
pg_contention.old_snapshot_age = 20
max_prepared_transactions = 1
autovacuum = off
hot_standby_feedback = on
wal_receiver_status_interval = 1");
$node->start;
$node->safe_psql('postgres',
	'CREATE EXTENSION pg_contention; CREATE TABLE t AS SELECT generate_series(1, 20000)'
);

my $advice =
  "SELECT advice FROM pg_contention_advice WHERE wait_events = 'Snapshot:Old'";

sub grow_old ()
{
	$node->safe_psql('postgres', 'SELECT pg_current_xact_id();' x 25);
	return $node->safe_psql('postgres',
		"SET ROLE pg_read_all_stats; $advice");
}

sub await ($query)
{
	return $node->poll_query_until('postgres', $query)
	  || die "never true: $query";
}

sub remedy_works ($text)
{
	my ($statement) = $text =~ / run (.*;)\z/
	  or return fail("no statement in: $text");

	$node->safe_psql('postgres', $statement);
	return ok(await("SELECT NOT EXISTS ($advice)"), "$statement ends it");
}

my $reader = 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_backend_pid()';
my $session = $node->background_psql('postgres', on_error_stop => 0);
my $pid = $session->query($reader);

is($node->safe_psql('postgres', $advice), '',
	'a young snapshot is not named');
my $text = grow_old();
like(
	$text,
	qr/is 25 transactions old, and is held by session "$pid" in database "postgres"/,
	'a session');
is( $node->safe_psql(
		'postgres',
		"SELECT (patch IS NULL) = EXISTS (SELECT FROM pg_settings WHERE name = 'uncontended.skip_dead_entries'), share
		FROM pg_contention_advice WHERE wait_events = 'Snapshot:Old'"),
	't|',
	'with our patch if the server lacks it, and no share');
remedy_works($text);
$session->reconnect_and_clear;

$node->safe_psql('postgres',
	q{BEGIN; INSERT INTO t VALUES (0); PREPARE TRANSACTION 'it''s mine'});
$session->query($reader);
$text = grow_old();
like(
	$text,
	qr/held by prepared transaction "it's mine"/,
	'a prepared transaction, and not a session that it holds back');
$session->query('END');
remedy_works($text);

$session->query_until(qr/begun/,
	"SET vacuum_cost_delay = 100; SET vacuum_cost_limit = 1;\n\\echo begun\nVACUUM t;\n"
);
await(
	'SELECT count(backend_xmin) = 1 FROM pg_stat_progress_vacuum JOIN pg_stat_activity USING (pid)'
);
is(grow_old(), '', 'a slow VACUUM holds nothing back');
$node->safe_psql('postgres',
	'SELECT pg_cancel_backend(pid) FROM pg_stat_progress_vacuum');
$session->quit;

my $standby = PostgreSQL::Test::Cluster->new('reports');
$node->backup('base');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
$session = $standby->background_psql('postgres');
$session->query($reader);
await('SELECT count(backend_xmin) = 1 FROM pg_stat_replication');
like(
	grow_old(),
	qr/held by standby "reports at .*hot_standby_feedback/,
	"a standby's feedback");
$session->quit;

$node->safe_psql('postgres',
	"SELECT pg_create_physical_replication_slot('kept')");
$standby->append_conf('postgresql.conf', 'primary_slot_name = kept');
$standby->restart;
await('SELECT count(xmin) = 1 FROM pg_replication_slots');
$standby->stop;
await('SELECT NOT active FROM pg_replication_slots');
$text = grow_old();
like(
	$text,
	qr/held by replication slot "kept"/,
	'a slot whose standby has gone');
remedy_works($text);

done_testing();
