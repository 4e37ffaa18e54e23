package Workers;

# Clients of a test server, each in a process of its own.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use DBI;
use Exporter 'import';
use File::Temp ();
use IO::Select;
use POSIX ();
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(slurp_file);
use Time::HiRes             qw(sleep time);

our @EXPORT_OK =
  qw(start_node connect_to looping queue_observer start_worker finish_workers repeat_until attempt heard pick);

my $started = 0;

sub pick (@choices)
{
	return $choices[ rand @choices ];
}

# A running server with room for many clients, and with these lines of settings.
sub start_node (@settings)
{
	my $node = PostgreSQL::Test::Cluster->new('main');

	$node->init;
	$node->append_conf('postgresql.conf', $_)
	  for 'max_connections = 40', 'log_statement = none', @settings;
	$node->start;
	return $node;
}

sub connect_to ($node, $database = 'postgres')
{
	return DBI->connect(
		sprintf(
			'dbi:Pg:host=%s;port=%d;dbname=%s',
			$node->host, $node->port, $database),
		'', '',
		{ RaiseError => 1, PrintError => 0, PrintWarn => 0 });
}

# What $work prints is its result.  One that runs for too long has hung.
sub start_worker ($seconds, $work)
{
	my $out = File::Temp->new;
	my $seed = ($ENV{SEED} || 1) * 100_000 + ++$started;
	my $pid = fork // die "cannot fork: $!\n";

	return { pid => $pid, out => $out } if $pid;

	local @SIG{qw(__DIE__ INT TERM)} = ('DEFAULT') x 3;
	srand $seed;
	alarm $seconds + ($ENV{PG_TEST_TIMEOUT_DEFAULT} || 180);
	$out->autoflush(1);
	eval {
		$work->(sub ($line) { say {$out} $line });
		1;
	} or say {$out} "FAILED: $@";
	return POSIX::_exit(0);
}

# All their lines, with one that begins "FAILED" for each that died or hung.
sub finish_workers (@workers)
{
	return map {
		waitpid $_->{pid}, 0;
		(   $? ? "FAILED: hung or killed ($?)" : (),
			split /\n/, slurp_file("$_->{out}"));
	} @workers;
}

sub repeat_until ($deadline, $step)
{
	$step->() while time < $deadline;
	return;
}

# A worker that repeats a step in one session.  The step gets that session and
# the function that reports.
sub looping ($node, $deadline, $step)
{
	return sub ($report) {
		my $db = connect_to($node);

		repeat_until($deadline, sub () { $step->($db, $report) });
	};
}

# A step that reports "queued STATEMENT" for each session in a row's queue.
sub queue_observer ($db, $report)
{
	my $queries = $db->selectcol_arrayref(
		q{SELECT query FROM pg_stat_activity WHERE wait_event = 'tuple'
		AND pid NOT IN (SELECT pid FROM pg_locks WHERE locktype = 'tuple')});

	$report->('queued ' . tr/\n/ /r) for @$queries;
	sleep 0.02;
	return;
}

# Run a transaction.  Returns "ok", or the SQLSTATE that rolled it back.
sub attempt ($db, $begin, $body, $end = 'COMMIT')
{
	return 'ok' if eval { $db->do($begin); $body->(); $db->do($end); 1 };

	my $state = $db->state or die $@;

	# Stock 18 raises this when the holder of a key-share lock updates the row
	# while another updater is halfway through its abort.  A second try succeeds,
	# so it counts as a serialization failure.
	$state = '40001'
	  if $db->errstr =~ /new multixact has more than one updating member/;

	$db->do('ROLLBACK');
	return $state;
}

# The payloads that have come, after waiting this long for any.
sub heard ($db, $seconds)
{
	my @payloads;

	IO::Select->new($db->{pg_socket})->can_read($seconds);
	while (my $notification = $db->pg_notifies)
	{
		push @payloads, $notification->[2];
	}
	return @payloads;
}

1;
