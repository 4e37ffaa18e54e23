# Cut the power under commits that notify, with and without a synchronous
# standby.  KILLS says how often for each, and SEED which choices are made.
#
# A cut stops every process at once, and takes from pg_wal all that no finished
# sync covered.  Every fifth cut follows a sync that failed.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use List::Util qw(any);
use PostgreSQL::Test::Pause;
use Time::HiRes qw(sleep);
use Workers     qw(connect_to finish_workers heard pick start_worker);

my $cuts = $ENV{KILLS} || 5;
my $dir = PostgreSQL::Test::Utils::tempdir;
my $journals = "$dir/journals";

srand($ENV{SEED} || 1);
mkdir $journals or die "cannot create $journals: $!";
system_or_bail(qw(cc -O2 -D_GNU_SOURCE -shared -fPIC -o),
	"$dir/power-cut.so", "$RealBin/../../c/power-cut.c");

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1, extra => ['--wal-segsize=1']);
$primary->append_conf(
	'postgresql.conf', 'max_connections = 30
wal_keep_size = 64MB
wal_sync_method = fdatasync
wal_retrieve_retry_interval = 20ms
log_statement = none');
$primary->start;
$primary->safe_psql('postgres',
	'CREATE TABLE commits (round int, name text, filler text)');

# Nothing is paused, so the server needs no test module.
my $race = bless { node => $primary }, 'PostgreSQL::Test::Pause';
$primary->backup('backup');
$primary->stop;

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->start;

sub power_on ($standbys)
{
	local @ENV{qw(LD_PRELOAD POWER_CUT_DIR POWER_CUT_DELAY_US)} =
	  ("$dir/power-cut.so", $journals, pick(0, 1000, 5000));

	$primary->append_conf(
		'postgresql.conf',
		join "\n",
		'fsync = on',
		"synchronous_standby_names = '$standbys'",
		'commit_delay = ' . pick(0, 0, 500),
		'wal_buffers = ' . pick(qw(32kB 1MB)));
	return $race->start_after_kill;
}

sub processes ()
{
	my ($postmaster) =
	  slurp_file($primary->data_dir . '/postmaster.pid') =~ /(\d+)/;

	kill 'STOP', $postmaster;
	return $postmaster, split ' ',
	  slurp_file("/proc/$postmaster/task/$postmaster/children");
}

sub power_off ()
{
	my @pids = processes();

	kill $_, @pids for qw(STOP KILL);
	$primary->kill9;
	return PostgreSQL::Test::Pause::poll(
		'the processes to end',
		sub () {
			!any
			{
				(eval { slurp_file("/proc/$_/stat") } // '') =~ /\) [^Z]/
			} @pids;
		});
}

# The [offset, old bytes] of the writes that no sync covered, latest first.
sub uncovered ($journal)
{
	my ($at, $covered, @writes) = (0, 0);

	while ($at + 16 <= length $journal)
	{
		my ($where, $length) = unpack "x$at q q", $journal;

		last if $at + 16 + $length > length $journal;
		$covered = $where if $length == 0 && $where > $covered;
		unshift @writes, [ $where, substr($journal, $at + 16, $length), $at ]
		  if $length;
		$at += 16 + $length;
	}
	return grep { $_->[2] >= $covered } @writes;
}

# Returns how many writes were lost.
sub lose_unsynced_wal ()
{
	my $lost = 0;

	for my $journal (glob "$journals/0*")
	{
		my $segment = $primary->data_dir . '/pg_wal/' . $journal =~ s{.*/}{}r;

		for my $write (uncovered(slurp_file($journal)))
		{
			open my $out, '+<:raw', $segment
			  or die "cannot open $segment: $!";
			seek $out, $write->[0], 0;
			print {$out} $write->[1];
			close $out or die "cannot write $segment: $!";
			$lost++;
		}
	}
	unlink glob "$journals/*";
	return $lost;
}

# Each client goes on until the server is gone.
sub commit_on ($round, $client, $report)
{
	my $db = connect_to($primary);
	my $notify = $client % 3 ? ", pg_notify('c', name)" : '';
	my $insert = $db->prepare(
		"WITH i AS (INSERT INTO commits VALUES (?, ?, repeat('x', ?)) RETURNING name) SELECT 1 $notify FROM i"
	);

	for (
		my $n = 1;
		eval { $insert->execute($round, "$client.$n", int rand 1900) };
		$n++)
	{
		$report->("acknowledged $client.$n");
	}
	return;
}

sub listen_on ($report)
{
	my $db = connect_to($primary);

	$db->do('LISTEN c');
	1 while eval {
		$report->("delivered $_") for heard($db, 1);
		$db->do('SELECT');
		1;
	};
	return;
}

sub missing_on ($node, $round, @names)
{
	my %there = map { $_ => 1 } split /\n/,
	  $node->safe_psql('postgres',
		"SELECT name FROM commits WHERE round = $round");

	return join ' ', grep { !$there{s/.* //r} } @names;
}

sub cut ($round)
{
	my @workers = (
		start_worker(0, \&listen_on),
		map {
			my $client = $_;
			start_worker(0,
				sub ($report) { commit_on($round, $client, $report) })
		} 1 .. 12);
	my $logged = -s $primary->logfile;

	PostgreSQL::Test::Pause::poll(
		'every client',
		sub () {
			!any { !-s "$_->{out}" } @workers;
		});
	sleep rand 0.1;
	if ($round % 5)
	{
		power_off();
		return finish_workers(@workers);
	}

	append_to_file("$journals/fail", '');
	$primary->wait_for_log(
		qr/PANIC: +could not fdatasync.*database system is shut down/s,
		$logged);
	$primary->stop('immediate', fail_ok => 1);
	return finish_workers(@workers);
}

my ($round, $lost) = (0, 0);

for my $standbys ('', 'standby')
{
	power_on($standbys);
	for (1 .. $cuts)
	{
		my @told = cut(++$round);

		$lost += lose_unsynced_wal();
		ok( eval {
				PostgreSQL::Test::Pause::poll('replay',
					sub () { !missing_on($standby, $round, @told) });
			},
			"round $round: the standby alone has all that clients were told"
		) if $standbys;
		power_on($standbys);
		is(missing_on($primary, $round, @told),
			'',
			"round $round: all that was acknowledged or delivered is there");
		$primary->safe_psql('postgres', 'TRUNCATE commits')
		  if $round % 20 == 0;
	}

	my $count = 'SELECT count(*) FROM commits';

	$primary->safe_psql('postgres', 'CHECKPOINT');
	$primary->wait_for_replay_catchup($standby);
	is( $standby->safe_psql('postgres', $count),
		$primary->safe_psql('postgres', $count),
		'the standby was never ahead of the disk');
	$primary->stop;
	unlink glob "$journals/*";
}
cmp_ok($lost, '>', 0, "the cuts lost $lost writes");
unlike(
	slurp_file($_->logfile),
	qr/TRAP:|PANIC:(?! +could not fdatasync)/,
	'nothing else failed on the ' . $_->name) for $primary, $standby;

done_testing();
