# A random mix of row locks on a few rows, taken in one order: nothing hangs, no
# update is lost and no deadlock is reported.  DURATION says for how many seconds.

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
  qw(attempt connect_to finish_workers looping pick queue_observer repeat_until start_node start_worker);

my $seconds = $ENV{DURATION} || 5;
my @rows = 1 .. 3;
my $node = start_node('deadlock_timeout = 60ms', 'log_lock_waits = off');

$node->safe_psql(
	'postgres', "CREATE TABLE t (id int PRIMARY KEY, n int, filler text);
	INSERT INTO t SELECT generate_series(1, $rows[-1]), 0");

my $deadline = time + $seconds;

sub add ($db, $id)
{
	return 0 +
	  $db->do("UPDATE t SET n = n + 1, filler = repeat('x', ?) WHERE id = ?",
		undef, int rand 1000, $id);
}

# Writing back what was read would lose an update if the lock did not hold.
sub read_and_write ($db, $id)
{
	my $how = pick('UPDATE', 'NO KEY UPDATE')
	  . pick(('') x 8, ' NOWAIT', ' SKIP LOCKED');
	my $n = $db->selectrow_array("SELECT n FROM t WHERE id = $id FOR $how")
	  // return 0;

	return 0 + $db->do('UPDATE t SET n = ? WHERE id = ?', undef, $n + 1, $id);
}

sub only_lock ($db, $id)
{
	$db->do("SELECT FROM t WHERE id = $id FOR "
		  . pick('UPDATE', 'NO KEY UPDATE', 'SHARE', 'KEY SHARE'));
	return 0;
}

sub in_savepoint ($db, $id)
{
	my $kept = pick(0, 1);

	$db->do('SAVEPOINT s');
	add($db, $id);
	$db->do($kept ? 'RELEASE s' : 'ROLLBACK TO s');
	return $kept;
}

sub client ($report)
{
	my $db = connect_to($node);
	my (%added, %outcomes);

	repeat_until(
		$deadline,
		sub () {
			my $level =
			  pick(('READ COMMITTED') x 6, 'REPEATABLE READ', 'SERIALIZABLE');
			my $timeout = pick(0, 0, 0, 0, 10, 60);
			my %adding;
			my $outcome = attempt(
				$db,
				"BEGIN ISOLATION LEVEL $level; SET LOCAL lock_timeout = $timeout",
				sub () {
					$adding{$_} =
					  pick(\&add, \&add, \&read_and_write, \&only_lock,
						\&in_savepoint)->($db, $_)
					  for grep { rand() < 0.5 } @rows;
					sleep 0.08 if rand() < 0.005;
				});

			# As in stock, a timeout that comes just after one lock is granted
			# is reported as a cancel if the next lock is waited for.
			$outcome = '55P03' if $timeout && $outcome eq '57014';
			$outcomes{$outcome}++;
			$added{$_} += $adding{$_}
			  for $outcome eq 'ok' ? keys %adding : ();
		});
	$report->("added $_ $added{$_}")      for keys %added;
	$report->("outcome $_ $outcomes{$_}") for keys %outcomes;
	return;
}

my @lines = finish_workers(
	map { start_worker($seconds, $_) } (\&client) x 24,
	looping($node, $deadline, \&queue_observer));
my %total;

$total{ $_->[0] }{ $_->[1] } += $_->[2]
  for map { [split] } grep { /^(?:added|outcome) / } @lines;
note explain \%total;

is(join("\n", grep { /^FAILED/ } @lines), '', 'no client fails or hangs');
is( join(' ', sort keys %{ $total{outcome} }),
	'40001 55P03 ok',
	'transactions commit, fail to serialize and give up, but never deadlock');
is($node->safe_psql('postgres', "SELECT n FROM t WHERE id = $_"),
	$total{added}{$_}, "no update of row $_ is lost")
  for @rows;
cmp_ok(scalar(grep { /^queued / } @lines), '>', 0, 'waiters did queue');

done_testing();
