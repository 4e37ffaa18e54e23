# Each listener hears each commit on its channels once, in the order of the
# commit records, while notifiers abort, are terminated and fill the queue.
# DURATION says for how many seconds.
#
# A transaction's XID is its payload and chooses its channel, so the WAL alone
# says what each listener should have heard.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use List::Util qw(all);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Pause;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);
use Workers
  qw(attempt connect_to finish_workers heard looping pick repeat_until start_worker);

my $seconds = $ENV{DURATION} || 5;
my $patience = $PostgreSQL::Test::Utils::timeout_default / 6;
my $node = PostgreSQL::Test::Cluster->new('main');

$node->init(allows_streaming => 1);
$node->append_conf(
	'postgresql.conf', 'max_connections = 40
max_notify_queue_pages = 64
wal_keep_size = 4GB
autovacuum = off
fsync = on
commit_delay = 200
commit_siblings = 0
log_statement = none');
$node->start;
$node->safe_psql('postgres',
	'CREATE EXTENSION pg_walinspect; CREATE TABLE t (n int)');

my $race = PostgreSQL::Test::Pause->new($node);
my $start = $node->lsn('insert');
my $marks = PostgreSQL::Test::Utils::tempdir;
my ($over, $refused) = ("$marks/over", "$marks/refused");
my $notify =
  q{SELECT pg_notify('c' || txid_current() % 8, txid_current() || repeat(' ', ?))};
my @interests = ([0], [1], [ 1, 2, 3 ], [ 0 .. 6 ], [4]);
my $deadline;

sub wait_until ($condition, $limit)
{
	sleep 0.01 while !$condition->() && time < $limit;
	return;
}

sub notify_once ($db)
{
	my $kind =
	  pick(qw(bare write write write asynchronous serializable rollback));

	return attempt(
		$db,
		$kind eq 'serializable'
		? 'BEGIN ISOLATION LEVEL SERIALIZABLE'
		: 'BEGIN',
		sub () {
			$db->do('SET LOCAL synchronous_commit = off')
			  if $kind eq 'asynchronous';
			$db->do('SELECT FROM t LIMIT 1') if $kind eq 'serializable';
			$db->do('INSERT INTO t VALUES (1)') if $kind ne 'bare';
			$db->do($notify, undef, pick(0, 0, 500, 7000));
		},
		$kind eq 'rollback' ? 'ROLLBACK' : 'COMMIT');
}

sub notifier ($report)
{
	my ($db, %seen);

	repeat_until(
		$deadline,
		sub () {
			my $outcome =
			  eval { notify_once($db //= connect_to($node)) } // 'terminated';

			undef $db if $outcome eq 'terminated';
			append_to_file($refused, '') if $outcome eq '54000';
			$report->("outcome $outcome") unless $seen{$outcome}++;
		});
	return;
}

# Its pause only paces the load; nothing depends on the length.
sub terminator ($db, $)
{
	$db->do(
		q{SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE backend_xid IS NOT NULL ORDER BY wait_event = 'object' DESC NULLS LAST LIMIT 1}
	);
	sleep 0.05;
	return;
}

# It stays in a transaction until the full queue has refused a notifier.
sub fill_queue ($db)
{
	unlink $refused;
	$db->do('BEGIN');
	wait_until(sub () { -e $refused }, $deadline);
	$db->do($_) for 'COMMIT', 'SELECT pg_notification_queue_usage()';
	return;
}

sub listener ($number, $report)
{
	my $db = connect_to($node);
	my $fill_at = $number == $#interests ? time + 1 : 'Inf';

	$db->do("LISTEN c$_") for @{ $interests[$number] };
	$report->('ready');

	# It sends no query, so a lost wake-up shows at the end.
	for (my $done = 0; !$done;)
	{
		$done = -e $over;
		$report->("listener$number " . s/ +//r) for heard($db, 0.2);
		next if time < $fill_at;
		fill_queue($db);
		$fill_at = time + 2;
	}
	return;
}

# Nobody else listens on its channel.
sub visitor ($db, $report)
{
	$db->do('LISTEN c7');

	my $snapshot = $db->selectrow_array('SELECT pg_current_snapshot()');
	my @heard = heard($db, 0.2);

	$db->do('UNLISTEN *');
	$report->(
		join ' ', 'visit', $snapshot,
		map { s/ +//r } @heard,
		heard($db, 0));
	return;
}

# The load meets this race only if a notifier loses its CPU at the right moment:
# one has queued its entry, and another tries to commit before it.
sub try_to_overtake ()
{
	my ($ahead, $behind) = ($race->session('notify-queued'), $race->session);
	my $sql = $notify =~ s/\?/0/r;

	$node->poll_query_until('postgres',
		'SELECT pg_notification_queue_usage() < 0.5')
	  or BAIL_OUT('the queue stays full');
	$race->run_to($ahead, 'notify-queued', $sql);
	$race->run_to_wait($behind, 'object', $sql);
	$race->resume('notify-queued');
	$race->finish($_) for $ahead, $behind;
	$_->quit for $ahead, $behind;
	return;
}

$deadline = time + $seconds + 1;
my @listeners = map {
	my $n = $_;
	start_worker($seconds, sub ($report) { listener($n, $report) })
} keys @interests;
wait_until(
	sub () {
		all { -s "$_->{out}" } @listeners;
	},
	time + $patience);

my @lines =
  finish_workers(map { start_worker($seconds, $_) } (\&notifier) x 10,
	map { looping($node, $deadline, $_) } \&terminator, \&visitor);

# Of two pairs in a row, listener 3 hears one whole.
try_to_overtake() for 1, 2;

# A notifier that was terminated may still be committing.
$node->poll_query_until(
	'postgres', q{SELECT count(*) = 0 FROM pg_stat_activity
	WHERE backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()}
);

my $end = $node->safe_psql('postgres',
	"SELECT pg_logical_emit_message(false, '', '', true)");
my @commits = split /\n/,
  $node->safe_psql('postgres',
	"SELECT xid FROM pg_get_wal_records_info('$start', '$end') WHERE record_type = 'COMMIT' ORDER BY start_lsn"
  );

sub expected_by ($number)
{
	my %wanted = map { $_ => 1 } @{ $interests[$number] };

	return grep { $wanted{ $_ % 8 } } @commits;
}

sub has_heard_its_last ($number)
{
	my $last = (expected_by($number))[-1];

	return slurp_file("$listeners[$number]{out}") =~
	  /^listener$number $last$/m;
}

wait_until(
	sub () {
		all { has_heard_its_last($_) } keys @listeners;
	},
	time + $patience);
append_to_file($over, '');
push @lines, finish_workers(@listeners);

is(join("\n", grep { /^FAILED/ } @lines), '', 'no client fails or hangs');
for my $outcome (qw(ok terminated 40001 54000))
{
	ok(scalar(grep { $_ eq "outcome $outcome" } @lines),
		"some transactions end with $outcome");
}
for my $number (keys @interests)
{
	my @expected = expected_by($number);

	is_deeply([ map { /^listener$number (\d+)/ } @lines ],
		\@expected,
		"listener $number hears its " . @expected . ' commits, in order');
}

# A visit hears a run of commits, and the one before that was already visible.
my @visited = grep { $_ % 8 == 7 } @commits;
my %place = map { $visited[$_] => $_ } keys @visited;
my @visits =
  grep { @$_ > 1 } map { /^visit (.*)/ ? [ split ' ', $1 ] : () } @lines;
my @wrong = grep {
	my ($snapshot, @xids) = @$_;
	my (undef, $xmax, $running) = split /:/, $snapshot;
	my $first = $place{ $xids[0] };
	my $missed = $first ? $visited[ $first - 1 ] : 0;

	"@xids" ne "@visited[ $first .. $first + $#xids ]"
	  || $missed >= $xmax
	  || $running =~ /\b$missed\b/;
} @visits;

ok(@visits && !@wrong,
	'none of ' . @visits . ' new listeners misses a commit')
  or diag explain \@wrong;

done_testing();
