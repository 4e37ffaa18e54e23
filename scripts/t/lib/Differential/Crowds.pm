package Differential::Crowds;

# Schedules in which many wait for one row or one flush, and are woken at once.
# Their work adds up to the same in any order, and none returns what it saw.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Differential::Dice qw(between one_in pick weighted);
use Exporter 'import';

our @EXPORT_OK = qw(row_crowd flush_crowd);

# SELECT FOR UPDATE is left out, as it keeps a tuple lock while it waits for s2.
sub add ($n)
{
	my $update = "UPDATE t SET n = n + $n WHERE id = 1";

	return pick(
		$update,
		"INSERT INTO t VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET n = t.n + $n",
		"INSERT INTO child VALUES (1, $n); $update");
}

sub probe ()
{
	return 'SELECT id FROM t ORDER BY id LIMIT 1 FOR '
	  . pick('UPDATE NOWAIT', 'SHARE NOWAIT', 'UPDATE SKIP LOCKED',
		'KEY SHARE');
}

# No time passes for a stopped member.  It would wake to find both its timeout
# due and the row free, and which it gets on ours depends on the queue's timer.
sub disturb ($run, @crowd)
{
	my $step = weighted(
		'stop ' . pick($crowd[0], @crowd) => 4,
		'cancel ' . pick(@crowd) => 3,
		'terminate ' . pick(@crowd) => 1,
		'an hour passes' => 2,
		's3: ' . probe() => 2);
	my @stopped = grep { $run->cast->is_stopped($_) } @crowd;

	return if @stopped && $step eq 'an hour passes';
	return $run->take($step);
}

# The crowd waits for s1, and then for s2.  By then it has followed the update
# chain, so on stock no member has a lock that another needs, and on ours the
# row's queue is in use.
sub row_round ($run)
{
	my @crowd = map { "s$_" } 4 .. between(6, 9);
	my $shared = one_in(2) && add('N');
	my $add = sub () {
		my $n = between(1, 999);

		return $shared ? $shared =~ s/\bN\b/$n/gr : add($n);
	};

	$run->take("$_: SET lock_timeout = " . pick(0, 0, "'20min'")) for @crowd;
	$run->take('s1: BEGIN; ' . $add->());
	$run->take("$_: " . $add->()) for @crowd;
	$run->take("stop $_") for @crowd;
	$run->take('s1: COMMIT');
	$run->take('s2: BEGIN; ' . $add->());
	$run->take("resume $_") for @crowd;
	disturb($run, @crowd)   for 1 .. between(1, 3);
	$run->take('s2: ' . weighted(COMMIT => 4, ROLLBACK => 1));
	$run->take('s3: SELECT n FROM t WHERE id = 1');

	$run->take("resume $_") for @crowd;
	return;
}

sub row_crowd ($run)
{
	$run->take('all run at once');
	row_round($run) for 1 .. 3;
	return;
}

# Only a message's first transaction notifies, so they do so in the order sent.
sub flush_round ($run, $round)
{
	my @crowd = map { "s$_" } 2 .. between(4, 7);

	$run->take('flush is held');
	for my $name (@crowd)
	{
		my $write = 'INSERT INTO log VALUES (' . between(1, 999) . ')';
		my $notify = "NOTIFY a, '$round'";

		$run->take("$name: "
			  . pick($write, $write, "$write; $notify", $notify)
			  . pick('', "; COMMIT; $write"));
	}
	$run->take(pick('stop ', 'cancel ') . pick(@crowd))
	  for 1 .. between(0, 2);
	$run->take('s1: SELECT count(*) FROM log');
	$run->take('flush ends');
	$run->take('s1: SELECT count(*) FROM log');
	$run->take("resume $_") for @crowd;
	return;
}

sub flush_crowd ($run)
{
	$run->take($_) for 'all run at once', 's1: LISTEN a';
	flush_round($run, $_) for 1 .. 3;
	return;
}

1;
