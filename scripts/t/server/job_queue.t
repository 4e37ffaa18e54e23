# A job queue beside old snapshots, VACUUM, aborts and cursors: each job is done
# once, and index scans agree with sequential scans under the same snapshot.
# DURATION says for how many seconds.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use List::Util qw(uniq);
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);
use Workers qw(attempt finish_workers looping pick start_node start_worker);

my $seconds = $ENV{DURATION} || 5;
my $node =
  start_node('max_prepared_transactions = 10', 'shared_buffers = 32MB');

$node->safe_psql(
	'postgres', q{
CREATE TABLE job (id bigserial PRIMARY KEY, lane int DEFAULT random(1, 3), waiting bool DEFAULT true, tries int DEFAULT 0);
CREATE INDEX ON job (lane) WHERE waiting;
CREATE TABLE added (id bigint);
CREATE TABLE done (id bigint)});

my $deadline = time + $seconds;
my $digest = 'SELECT count(*), sum(id) FROM job WHERE id > 0';
my @conditions = ('', ' AND waiting AND lane = 2');

sub scanning_by ($method)
{
	return join '', map {
		"SET LOCAL enable_$_ = '" . ($_ =~ $method ? 'on' : 'off') . "';"
	} qw(seqscan indexscan indexonlyscan bitmapscan);
}

sub do_jobs ($db)
{
	my $next =
		'SELECT id FROM job WHERE waiting ORDER BY id '
	  . pick('ASC', 'ASC', 'DESC')
	  . ' LIMIT 20 FOR UPDATE SKIP LOCKED';
	my $finish = pick('DELETE FROM job', 'UPDATE job SET waiting = false');

	$db->do(
		scanning_by(pick('index', 'bitmap'))
		  . 'WITH j AS (INSERT INTO job (tries) SELECT 0 FROM generate_series(1, 20) RETURNING id)
		  INSERT INTO added TABLE j');
	$db->do(
		"SAVEPOINT s; DELETE FROM job WHERE id IN ($next); $digest; ROLLBACK TO s"
	) if rand() < 0.1;
	$db->do("UPDATE job SET tries = tries + 1 WHERE id = ANY (ARRAY($next))")
	  if rand() < 0.2;
	$db->do(
		"WITH j AS ($finish WHERE id = ANY (ARRAY($next)) RETURNING id) INSERT INTO done TABLE j"
	);
	return;
}

sub agree ($report, $what, @rows)
{
	my @answers = uniq map { join '/', $_->[0], $_->[1] // 0 } @rows;

	$report->(@answers == 1 ? 'agreed' : "FAILED: $what gave @answers");
	return;
}

sub compare_scans ($db, $report)
{
	my $query = $digest . pick(@conditions);

	$db->do('BEGIN ISOLATION LEVEL REPEATABLE READ');
	agree($report, $query,
		map { $db->do(scanning_by($_)); $db->selectrow_arrayref($query) }
		  qw(seq indexscan index bitmap));
	$db->do('COMMIT');
	return;
}

# While the cursor is open, the session learns of deletions that the cursor does not
# see.  Its second half cannot use an index.
sub compare_in_cursor ($db, $report)
{
	$db->do('BEGIN; '
		  . scanning_by(pick('index', 'bitmap'))
		  . "DECLARE c CURSOR FOR $digest UNION ALL SELECT count(*), sum(id) FROM job"
	);
	for (1 .. 3)
	{
		sleep 0.02;
		$db->do($digest);
	}
	agree($report, 'a cursor', @{ $db->selectall_arrayref('FETCH ALL c') });
	$db->do('COMMIT');
	return;
}

sub worker ($db, $report)
{
	my $end = pick(('COMMIT') x 8, 'ROLLBACK', "PREPARE TRANSACTION '$$'");
	my $outcome =
	  attempt($db, 'BEGIN', sub () { do_jobs($db) }, $end);

	$report->("FAILED: $outcome") if $outcome ne 'ok';
	compare_scans($db, $report) if rand() < 0.1;
	compare_in_cursor($db, $report) if rand() < 0.03;
	$db->do(pick('COMMIT', 'ROLLBACK') . " PREPARED '$$'")
	  if $end =~ /PREPARE/;
	$report->('marked')
	  if $db->selectrow_array(
		"SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'TID marks'"
	  );
	return;
}

sub reporter ($db, $)
{
	$db->do('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT '
		  . pick('1', 'txid_current()'));
	sleep 0.5 + rand 1.5;
	$db->do('COMMIT');
	return;
}

sub cleaner ($db, $)
{
	$db->do('DELETE FROM job WHERE NOT waiting');
	$db->do('VACUUM (TRUNCATE off, INDEX_CLEANUP on) job');
	sleep rand 0.7;
	return;
}

my @lines = finish_workers(
	map { start_worker($seconds, looping($node, $deadline, $_)) }
	  (\&worker) x 6,
	\&reporter, \&cleaner);

is(join("\n", grep { /^FAILED/ } @lines),
	'', 'no scans disagree, and no client fails');
cmp_ok(scalar(grep { $_ eq 'agreed' } @lines), '>', 0, 'scans were compared');
cmp_ok(scalar(grep { $_ eq 'marked' } @lines), '>', 0, 'sessions had marks');
is( $node->safe_psql(
		'postgres',
		'SELECT (SELECT array_agg(id ORDER BY id) FROM added) = array_agg(id ORDER BY id)
		FROM (TABLE done UNION ALL SELECT id FROM job WHERE waiting) j'),
	't',
	'each job was done once, or is still waiting');

done_testing();
