# Copyright (c) 2026, the pg-uncontended developers

# Sampling and counting on a running server, stock or patched.

use strict;
use warnings FATAL => 'all';
use experimental 'signatures';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION pg_contention');

sub sql ($query)
{
	return $node->safe_psql('postgres', $query);
}

sub error_of ($query)
{
	return ($node->psql('postgres', $query))[2];
}

sub eventually ($query, $name)
{
	return ok($node->poll_query_until('postgres', $query), $name);
}

sub set ($setting)
{
	$node->append_conf('postgresql.conf', $setting);
	$node->reload;
	return;
}

sub launch ($query)
{
	my $session = $node->background_psql('postgres', on_error_stop => 0);

	$session->query_until(qr/launched/, "\\echo launched\n$query;\n");
	return $session;
}

sub cancel ($session)
{
	sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity
		 WHERE backend_type = 'client backend' AND state = 'active' AND pid <> pg_backend_pid()"
	);
	$session->quit;
	return;
}

like(error_of('TABLE pg_contention_waits'),
	qr/shared_preload_libraries/, 'without preloading, it says what to do');
$node->append_conf(
	'postgresql.conf', "shared_preload_libraries = 'pg_contention'
compute_query_id = on
pg_contention.sample_interval = 1ms
pg_contention.max_entries = 20");
$node->restart;

my $session = launch('SELECT pg_sleep(600)');
eventually(
	"SELECT count(*) > 0 FROM pg_contention_waits w JOIN pg_stat_activity a USING (query_id)
	 WHERE w.wait_event = 'PgSleep' AND a.query = 'SELECT pg_sleep(600);' AND samples > 10",
	'a wait is counted under its query ID');
cancel($session);

sql('SELECT pg_contention_reset()');
is( sql("SELECT count(*) FROM pg_contention_waits WHERE wait_event = 'PgSleep'"
	),
	0,
	'a reset forgets it');

$session = launch("DO 'BEGIN LOOP END LOOP; END'");
eventually(
	"SELECT count(*) > 0 FROM pg_contention_waits w JOIN pg_stat_activity a USING (query_id)
	 WHERE w.wait_event_type = 'Running' AND a.query LIKE 'DO %' AND samples > 50",
	'a running session is counted');
cancel($session);

my $idle = "FROM pg_contention_waits WHERE wait_event_type = 'Activity'";
is(sql("SELECT count(*) $idle"), 0, 'idle processes are left out');
set('pg_contention.include_idle = on');
eventually("SELECT count(*) > 0 $idle", 'unless they are wanted');

sql(join ';', map { 'SELECT pg_sleep(0.02)' . ', 1' x $_ } 1 .. 40);
is(sql('SELECT count(query_id) <= 20 FROM pg_contention_waits'),
	't', 'the table is bounded');
is( sql("SELECT overflowed > 0 FROM pg_contention_waits, pg_contention_info
		 WHERE wait_event = 'PgSleep' AND query_id IS NULL"),
	't',
	'and samples that do not fit lose only their query ID');

# One statement waits for many locks, which only the details tell apart.
sql('SELECT pg_contention_reset()');
is(error_of('TABLE pg_contention_details'),
	'', 'details with room say nothing');
set('pg_contention.include_idle = off');
eventually(
	"SELECT pg_contention_reset() \\g /dev/null
	SELECT pg_sleep(0.02) \\g /dev/null
	SELECT count(*) = 0 $idle", 'idle processes are left out again');
$session = $node->background_psql('postgres');
$session->query(
	'SELECT pg_advisory_lock(key) FROM generate_series(1, 40) key');
sql(q{SET lock_timeout = '30ms'; DO $$BEGIN FOR key IN 1 .. 40 LOOP
	BEGIN PERFORM pg_advisory_lock(key); EXCEPTION WHEN lock_not_available THEN END;
	END LOOP; END$$});
$session->quit;
is( sql('SELECT overflowed, details_overflowed > 0, dropped FROM pg_contention_info'
	),
	'0|t|0',
	'samples that lose their details are counted');
like(
	error_of('TABLE pg_contention_details'),
	qr/is full.*max_entries/s,
	'and the view says so');

my $sampler = sql(
	"SELECT pid FROM pg_stat_activity WHERE backend_type = 'pg_contention sampler'"
);
kill 'STOP', $sampler;
is( sql('SELECT FROM pg_contention_reset(); SELECT count(*) FROM pg_contention_waits'
	),
	0,
	'nobody waits for a sampler that is stuck');
kill 'CONT', $sampler;

my $workers =
  "FROM pg_stat_activity WHERE backend_type = 'pg_contention benchmark'";
$session = launch('SELECT pg_contention_bench_vxid(2, 1e15::int8)');
eventually("SELECT count(*) = 2 $workers", 'a benchmark runs in workers');
cancel($session);
eventually("SELECT count(*) = 0 $workers", 'which end when it is canceled');

if (sql("SELECT count(*) FROM pg_settings WHERE name = 'uncontended.track_lwlocks'"
	))
{
	my $count = "SELECT pg_contention_bench_lwlocks(3, 1000, 64) > 0;
		SELECT sum(exclusive) FROM pg_contention_lwlocks WHERE tranche = 'pg_contention'";

	is(sql($count), "t\n", 'nothing is counted by default');
	$node->append_conf('postgresql.conf', 'uncontended.track_lwlocks = on');
	$node->restart;
	is(sql($count), "t\n3000", 'acquisitions are counted across processes');
	is(sql("SELECT FROM pg_contention_reset(); $count"),
		"t\n3000", 'from the last reset');

	# Four inserters that overflow the WAL buffers have to sleep for each other.
	eventually(
		"SELECT pg_contention_bench_wal(4, 20, 1000000) \\g /dev/null
		 SELECT sum(blocks) > 0 AND sum(wait_ms) > 0 FROM pg_contention_lwlocks WHERE tranche ~ '^WAL'",
		'and so are sleeps');
}
else
{
	like(
		error_of('TABLE pg_contention_lwlocks'),
		qr/needs the "contention" patch/,
		'on stock, the LWLock view says what it needs');
}

if (sql("SELECT count(*) FROM pg_settings WHERE name = 'uncontended.plan_memory'"
	))
{
	my $reused =
	  "SELECT count FROM pg_contention_plans WHERE outcome = 'reused'";

	sql('CREATE TABLE keyed (id int PRIMARY KEY); INSERT INTO keyed SELECT generate_series(1, 1000); ANALYZE keyed'
	);
	sql(join ';', map { "SELECT FROM keyed WHERE id = $_" } 1 .. 50);
	eventually(
		"SELECT ($reused) BETWEEN 40 AND 49",
		"another session's reused plans are counted");
	is( sql('SELECT round(sum(share)::numeric, 6) = 1, bool_and(description <> outcome) FROM pg_contention_plans'
		),
		't|t',
		'among outcomes that have shares and descriptions');
	is(sql("SELECT FROM pg_contention_reset(); $reused"), 0, 'until a reset');
}
else
{
	like(
		error_of('TABLE pg_contention_plans'),
		qr/needs the "plans" patches/,
		'without plan reuse, its view says what it needs');
}

done_testing();
