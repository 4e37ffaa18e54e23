# Copyright (c) 2026, the pg-uncontended developers

# Each rule of the advice, on a server that really has its wait, and the
# details.

use strict;
use warnings FATAL => 'all';
use experimental 'signatures';

use FindBin;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(allows_streaming => 1);
$node->append_conf(
	'postgresql.conf', "shared_preload_libraries = 'pg_contention, pg_prewarm'
pg_contention.sample_interval = 1ms
pg_contention.include_idle = on
shared_buffers = 2MB
subtransaction_buffers = 16
wal_buffers = 64kB
io_method = sync
autovacuum = off
synchronous_standby_names = absent
synchronous_commit = local
uncontended.notify_early_unlock = off
uncontended.row_queue = off");
$node->start;

sub sql ($query)
{
	return $node->safe_psql('postgres', $query);
}

sub launch ($session, $query)
{
	$session->query_until(qr/launched/, "\\echo launched\n$query;\n");
	return;
}

sub await_event ($event)
{
	$node->poll_query_until('postgres',
		"SELECT count(*) > 0 FROM pg_contention_waits WHERE wait_event = '$event' AND samples > 50"
	) or die "nobody waits for $event";
	return;
}

sql('CREATE EXTENSION pg_contention');

# Stock is told of the patch.  A server that has it is told only to turn it on.
sub suits_server ($advice, $patch, $switch, $name)
{
	my $value = sql(
		"SELECT setting FROM pg_settings WHERE name = 'uncontended.$switch'");

	return like($advice, qr/\|$patch\|\w*\|Ours /, "$name: names the patch")
	  if $value eq '';
	return like(
		$advice,
		qr/\|\|uncontended\.$switch\|.* is off: set uncontended\.$switch = /,
		"$name: names the switch") if $value =~ /\A(?:off|0)\z/;
	return like(
		$advice,
		qr/\A[^|]+\|\|\w*\|(?!.*(?:Ours|patch))/,
		"$name: names what is left");
}

my ($holder, @others) =
  map { $node->background_psql('postgres', on_error_stop => 0) } 1 .. 5;

# Idle sessions, one of them in a transaction, and every kind of idle helper.
$holder->query('BEGIN');
sql('SELECT pg_contention_reset()');
await_event($_) for qw(ClientRead Extension WalWriterMain);
is( sql("SELECT count(*) FROM pg_contention_advice WHERE wait_events ~ 'Activity|Client|Extension'"
	),
	0,
	'no wait of an idle process counts');
is( sql("SELECT backend_type FROM pg_contention_details WHERE wait_event = 'WalWriterMain' AND idle"
	),
	'walwriter',
	'though the details have them, with their types');
$holder->query('END');

sql('CREATE TABLE t AS SELECT 1 AS n; CREATE SCHEMA s; CREATE TABLE big AS SELECT generate_series(1, 200000)'
);

sub advice_for ($event)
{
	return sql(
		"SELECT waits_for, patch, setting, advice FROM pg_contention_advice
		WHERE '$event' = ANY (string_to_array(wait_events, ', '))");
}

# The holder runs $first, and the others wait in $second until all are canceled.
sub with_waiters ($first, $second, $event)
{
	launch($holder, $first);
	$node->poll_query_until('postgres',
		"SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event IN ('PgSleep', 'SyncRep')"
	) or die 'the holder did not get there';
	sql('SELECT pg_contention_reset()');
	launch($_, $second) for @others;
	await_event($event);
	sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND pid <> pg_backend_pid() ORDER BY wait_event_type"
	);
	$_->query('ROLLBACK') for $holder, @others;
	return sql(
		"SELECT DISTINCT locked FROM pg_contention_details
		WHERE wait_event = '$event' AND (classid, relation) IS DISTINCT FROM (NULL::oid, NULL::oid)"
	);
}

is( with_waiters(
		'BEGIN; SET LOCAL synchronous_commit = on; NOTIFY jobs; UPDATE t SET n = 1; END',
		'NOTIFY jobs',
		'object'),
	'NOTIFY',
	"NOTIFY's lock is known for what it is");
like(sql('SELECT * FROM pg_contention_advice LIMIT 1'),
	qr/\ANOTIFY/, 'and comes first');
suits_server(advice_for('Lock:object'),
	'commit/notify-unlock', 'notify_early_unlock', 'NOTIFY');
like(
	advice_for('IPC:SyncRep'),
	qr/standby\|\|synchronous_commit\|None/,
	'a standby');

my $sleep = 'SELECT pg_sleep(600)';

is( with_waiters(
		"BEGIN; UPDATE t SET n = 2; $sleep",
		'UPDATE t SET n = 3', 'tuple'),
	't',
	"a row's table");
suits_server(advice_for("Lock:$_"), 'commit/row-queue', 'row_queue', $_)
  for qw(tuple transactionid);
like(
	advice_for('Timeout:PgSleep'),
	qr/no advice.*\|\|\|None/,
	'a wait with no rule');

is(with_waiters("BEGIN; LOCK t; $sleep", 'TABLE t', 'relation'),
	't', 'a table');
like(
	advice_for('Lock:relation'),
	qr/another session holds\|\|\|None/,
	'has no patch');
is( with_waiters(
		"BEGIN; SELECT pg_advisory_xact_lock(-7); $sleep",
		'SELECT pg_advisory_xact_lock(-7)',
		'advisory'),
	'key -7',
	'an advisory lock');
like(
	with_waiters(
		"BEGIN; DROP SCHEMA s; $sleep",
		'BEGIN; CREATE TABLE s.u ()',
		'object'),
	qr/\Apg_namespace \d+\z/,
	'a schema');
like(
	advice_for('Lock:object (not NOTIFY)'),
	qr/another session holds/,
	'is not taken for NOTIFY');

# A waiter that has been given its lock, but no CPU yet, has lost its tag.
my $late = $others[0]->query('SELECT pg_backend_pid()');
$holder->query('BEGIN; DROP SCHEMA s');
launch($others[0], 'BEGIN; CREATE TABLE s.u ()');
$node->poll_query_until('postgres',
	"SELECT wait_event = 'object' FROM pg_stat_activity WHERE pid = $late")
  or die 'the waiter did not get there';
kill 'STOP', $late or die "cannot stop $late: $!";
$holder->query('ROLLBACK');
sql('SELECT pg_contention_reset()');
await_event('CheckpointerMain');
my $mistaken =
  sql("SELECT count(*) FROM pg_contention_details WHERE locked = 'NOTIFY'");
kill 'CONT', $late;
$others[0]->query('ROLLBACK');
is($mistaken, 0, 'nor is a wait that is over');

ok( $node->poll_query_until(
		'postgres',
		"SELECT count(*) FROM big \\g /dev/null
		 SELECT count(*) = 1 FROM pg_contention_advice
		 WHERE wait_events ~ 'IO:DataFileRead' AND setting = 'shared_buffers' AND patch IS NULL"
	),
	'reads from disk');

my $library = PostgreSQL::Test::Utils::tempdir . '/hold_lwlocks.so';
system_or_bail(
	qw(cc -shared -fPIC -D_GNU_SOURCE -o),
	$library,
	'-I' . $node->config_data('--includedir-server'),
	"$FindBin::RealBin/hold_lwlocks.c");
sql("CREATE FUNCTION hold_lwlocks(text, text) RETURNS void AS '$library' LANGUAGE C"
);

my $message =
  "SELECT pg_logical_emit_message(true, '', repeat('x', 1000000))";
for my $case (
	[
		qw(NotifyQueue NotifyQueue commit/notify-filter notify_filter),
		'LISTEN jobs'
	],
	[
		qw(WALWrite WALWrite commit/flush-queue flush_queue),
		'UPDATE t SET n = 4'
	],
	[
		qw(WALWrite WALInsert wal/lock-free-buffers wal_insert_locks),
		$message,
		'SELECT FROM pg_sleep(0.2); SELECT pg_switch_wal()'
	],
	[
		qw(BufferMapping BufferMapping reads/buffer-hints buffer_hints),
		'SELECT count(*) FROM big'
	],
	[
		qw(LockManager LockManager reads/fast-path-slots fast_path_slots),
		'SELECT pg_advisory_xact_lock(1)'
	],
	[
		qw(SubtransSLRU SubtransSLRU reads/subtransaction-cache subtransaction_cache),
		'BEGIN; SAVEPOINT s; UPDATE t SET n = 5; END'
	],
	[
		qw(ProcArray ProcArray reads/snapshot-reuse buffer_hints),
		'UPDATE t SET n = 6'
	])
{
	my ($tranche, $event, $patch, $switch, @queries) = @$case;
	my $offset = -s $node->logfile;

	sql('SELECT pg_contention_reset()');
	launch($holder,
		"SET log_min_messages = notice; SELECT hold_lwlocks('$tranche', '$event')"
	);
	$node->wait_for_log(qr/NOTICE:  held/, $offset);
	launch($others[$_], $queries[$_]) for keys @queries;
	$_->query('') for $holder, @others;
	suits_server(advice_for("LWLock:$event"), $patch, $switch, $event);
}

# The planner calls an immutable function itself; the executor calls the other.
sql("CREATE FUNCTION spin_$_() RETURNS int $_ LANGUAGE plpgsql
	AS 'BEGIN PERFORM FROM t; LOOP END LOOP; END'") for qw(immutable volatile);

sub planning_share ($query)
{
	launch($others[-1], $query);
	$node->poll_query_until('postgres',
		"SELECT count(*) = 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT spin%'"
	) or die 'it does not spin';
	sql('SELECT pg_contention_reset()');
	$node->poll_query_until('postgres',
		'SELECT rounds > 300 FROM pg_contention_info')
	  or die 'there are no samples';

	my $share =
	  sql("SELECT planning::float8 / rounds FROM pg_contention_info");

	sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query LIKE 'SELECT spin%'"
	);
	$others[-1]->query('');
	return $share;
}

cmp_ok(planning_share("SELECT spin_immutable()"),
	'>', 0.9, 'planning is sampled, also after a nested plan');
suits_server(advice_for('Running:Planning'),
	'plans/reuse', 'plan_memory', 'planning');
cmp_ok(planning_share("SELECT spin_volatile()"),
	'<', 0.5, 'running is not, also after an error in the planner');

# Even the room that is kept for samples without details can run out.
sql("CREATE FUNCTION show_many_waits() RETURNS void AS '$library' LANGUAGE C"
);
$_->quit for $holder, @others;
$node->append_conf('postgresql.conf', 'pg_contention.max_entries = 1');
$node->restart;
ok( $node->poll_query_until(
		'postgres',
		'SELECT FROM show_many_waits(); SELECT dropped > 0 FROM pg_contention_info'
	),
	'samples that are dropped are counted');

is( (   $node->psql(
			'postgres',
			'CREATE ROLE nosy; SET ROLE nosy; SELECT FROM pg_contention_details()'
		))[0],
	3,
	'the details need a privilege');
is( sql('SET ROLE pg_read_all_stats; SELECT sum(share) BETWEEN 0.01 AND 1.01 FROM pg_contention_advice'
	),
	't',
	'which pg_read_all_stats has');

done_testing();
