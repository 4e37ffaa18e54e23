# Counters kept by upserts, and totals of rows that have foreign keys, taken in one
# order: no update is lost and nothing deadlocks.  DURATION says for how many seconds.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);
use Workers
  qw(attempt finish_workers looping pick queue_observer start_node start_worker);

my $seconds = $ENV{DURATION} || 5;
my $node = start_node('deadlock_timeout = 60ms', 'log_lock_waits = off');

$node->safe_psql(
	'postgres', 'CREATE TABLE counter (id int PRIMARY KEY, n int);
	CREATE TABLE hit (id int);
	CREATE TABLE cashed (id int, n int);
	CREATE TABLE account (id int PRIMARY KEY, total int);
	CREATE TABLE entry (account int REFERENCES account, amount int);
	INSERT INTO account VALUES (1, 0), (2, 0)');

my $deadline = time + $seconds;

sub count ($db, $id)
{
	my $key = pick('', '', 'id = excluded.id,');

	return $db->do(
		"WITH c AS (DELETE FROM counter WHERE id = $id RETURNING *) INSERT INTO cashed TABLE c"
	) if rand() < 0.03;
	return $db->do(
		"INSERT INTO counter VALUES ($id, 1) ON CONFLICT (id) DO UPDATE SET $key n = counter.n + 1;
		INSERT INTO hit VALUES ($id)");
}

sub book ($db, $id)
{
	return $db->do(
		"INSERT INTO entry VALUES ($id, 5); UPDATE account SET total = total + 5 WHERE id = $id"
	);
}

sub client ($db, $report)
{
	my $step = pick(\&count, \&book);
	my $timeout = pick(0, 0, 0, 70);
	my $outcome = attempt(
		$db,
		"BEGIN; SET LOCAL lock_timeout = $timeout",
		sub () {
			$step->($db, $_) for grep { rand() < 0.7 } 1, 2;
			sleep 0.1 if rand() < 0.005;
		},
		pick(('COMMIT') x 9, 'ROLLBACK'));

	# As in stock, a late timeout can be reported as a cancel.
	$report->("FAILED: $outcome")
	  unless $outcome =~ /ok|40001/
	  || $timeout && $outcome =~ /55P03|57014/;
	return;
}

my @lines = finish_workers(
	map { start_worker($seconds, looping($node, $deadline, $_)) }
	  (\&client) x 24,
	\&queue_observer);

is(join("\n", grep { /^FAILED/ } @lines),
	'', 'no client fails, hangs or deadlocks');
for my $table (qw(counter account))
{
	ok( scalar(grep { /^queued .*$table/ } @lines),
		"waiters for the $table did queue");
}
is( $node->safe_psql(
		'postgres',
		'SELECT sum(n) = (SELECT count(*) FROM hit WHERE id = c.id)
		FROM (TABLE counter UNION ALL TABLE cashed) c GROUP BY id'),
	"t\nt",
	'no upsert is lost');
is( $node->safe_psql(
		'postgres',
		'SELECT total = sum(amount) FROM account JOIN entry ON account = id GROUP BY id'
	),
	"t\nt",
	'nor any update of a total');

done_testing();
