package Differential::Snapshots;

# Schedules for a job queue whose dead rows an old snapshot keeps, read by every
# kind of scan, through cursors, and across rollbacks and VACUUM.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Differential::Dice qw(between one_in pick weighted);
use Exporter 'import';

our @EXPORT_OK = qw(old_snapshots);

sub some_jobs ()
{
	my $from = pick(1, 1, between(1, 900));

	return pick(
		"id BETWEEN $from AND " . ($from + pick(5, 100, 450)),
		'kind = ' . between(0, 3) . ' AND id < ' . between(100, 1000),
		'NOT done AND id < ' . between(100, 1000),
		'id IN (' . join(', ', map { between(1, 500) } 1 .. 6) . ')');
}

sub reading ()
{
	return pick(
		'SELECT count(*), sum(id) FROM jobs WHERE ' . some_jobs(),
		'SELECT count(*), sum(n) FROM jobs WHERE ' . some_jobs(),
		'SELECT count(*) FROM jobs WHERE kind = ' . between(0, 3),
		'SELECT min(id), max(id) FROM jobs',
		'SELECT * FROM jobs WHERE NOT done ORDER BY id LIMIT 2',
		'SELECT id FROM jobs WHERE id < 500 ORDER BY id DESC LIMIT 2');
}

sub writing ()
{
	my $next =
		'id IN (SELECT id FROM jobs WHERE NOT done ORDER BY id LIMIT '
	  . pick(1, 30, 200)
	  . ' FOR UPDATE SKIP LOCKED)';

	return pick(
		"DELETE FROM jobs WHERE $next",
		"UPDATE jobs SET done = true WHERE $next",
		'DELETE FROM jobs WHERE ' . some_jobs(),
		'UPDATE jobs SET n = n + 1 WHERE ' . some_jobs(),
		'UPDATE jobs SET kind = (kind + 1) % 4, done = false WHERE '
		  . some_jobs(),
		'INSERT INTO jobs SELECT g, g % 4, false, 7 FROM generate_series(1, '
		  . between(10, 600)
		  . ') g ON CONFLICT DO NOTHING');
}

sub scan_settings ()
{
	my $wanted = pick(qw(indexscan indexscan indexonlyscan bitmapscan));
	my %on = ($wanted => 1, indexscan => $wanted ne 'bitmapscan');

	return join '; ',
	  map { "SET enable_$_ = " . ($on{$_} ? 'on' : 'off') }
	  qw(seqscan indexscan indexonlyscan bitmapscan);
}

sub outside_transaction ($run)
{
	my @prepared = $run->server->prepared_transactions;

	return pick(qw(COMMIT ROLLBACK)) . " PREPARED '$prepared[0]'"
	  if @prepared && one_in(3);
	return weighted(
		writing() => 6,
		scan_settings() => 1,
		'VACUUM (TRUNCATE false) jobs' => 2,
		pick('BEGIN', 'BEGIN ISOLATION LEVEL REPEATABLE READ')
		  . '; DECLARE c SCROLL CURSOR FOR SELECT id FROM jobs ORDER BY id'
		  . '; SAVEPOINT p' => 3);
}

sub inside_transaction ($n)
{
	return weighted(
		writing() => 4,
		'MOVE '
		  . between(0, 200)
		  . ' IN c; FETCH '
		  . pick('2', '2', 'BACKWARD 2')
		  . ' FROM c' => 4,
		'ROLLBACK TO p' => 2,
		pick('COMMIT', 'COMMIT', 'ROLLBACK', "PREPARE TRANSACTION 'p$n'") => 2
	);
}

# s1 has the old snapshot, and now and then takes a newer one.
sub old_snapshots ($run)
{
	my $report = 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT '
	  . pick('1', 'pg_current_xact_id() IS NULL');

	$run->take("s$_: " . scan_settings()) for 1 .. 3;
	$run->take("s1: $report");
	for my $n (1 .. 60)
	{
		my $name = pick(qw(s1 s2 s2 s2 s3 s3));
		my $session = $run->cast->session($name);
		my $read = reading();

		$run->take("cancel $name") and next;
		$run->take(
			"$name: "
			  . (
				  $session->status eq 'E' ? 'ROLLBACK'
				: one_in(2)               ? "$read; $read"
				: $name eq 's1' ? (one_in(3) ? "COMMIT; $report" : $read)
				: $session->status eq 'T' ? inside_transaction($n)
				:                           outside_transaction($run)));
	}
	return;
}

1;
