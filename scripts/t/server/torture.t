# Kill a busy server again and again, and see that nothing is lost.
#
# KILLS says how often, and SEED which choices are made.  Timing still differs
# from run to run.  SIGKILL leaves the kernel's cache alone, so this tests the
# WAL's contents and order, not fsync.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use File::Temp ();
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Pause;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes           qw(sleep);
use Uncontended::Sys::Run qw(spawn);

my $kills = $ENV{KILLS} || 8;
my $seed = $ENV{SEED} || 1;
my @victims = ('client backend', 'walwriter', 'postmaster');
my $segment = 4 * 1024 * 1024;

note "SEED=$seed";
srand $seed;

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1, extra => ['--wal-segsize=4']);
$primary->append_conf(
	'postgresql.conf', q{
max_connections = 50
shared_buffers = 32MB
max_wal_size = 1GB
wal_consistency_checking = all
wal_retrieve_retry_interval = 20ms
log_statement = none
});
$primary->start;
$primary->safe_psql(
	'postgres', q{
CREATE EXTENSION amcheck;
CREATE TABLE rows (round int, client int, n int, digest text, payload text,
	PRIMARY KEY (round, client, n));
ALTER TABLE rows ALTER payload SET STORAGE EXTERNAL;
SELECT pg_create_physical_replication_slot(name, true)
	FROM unnest('{standby, waldump}'::text[]) name;
});

# Nothing is paused, so the server needs no test module.
my $race = bless { node => $primary }, 'PostgreSQL::Test::Pause';

$primary->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'primary_slot_name = standby');
$standby->start;

my $dir = PostgreSQL::Test::Utils::tempdir;
append_to_file(
	"$dir/insert.sql", q{
\set n :n + 1
\set length int(10 * pow(104858, random(0, 1000) / 1000.0))
INSERT INTO rows SELECT :round, :client_id, :n, md5(payload), payload
	FROM left(repeat(md5(:round || ' ' || :client_id || ' ' || :n), :length / 32 + 1), :length) payload;
});
append_to_file("$dir/checkpoint.sql", 'CHECKPOINT');
append_to_file("$dir/switch.sql", 'SELECT pg_switch_wal()');

sub pick (@choices)
{
	return $choices[ rand @choices ];
}

sub sql ($query)
{
	return $primary->safe_psql('postgres', $query);
}

# Start the writers, and return once some of their rows are in.
sub start_writers ($round)
{
	my $pid = spawn(
		[
			qw(pgbench --no-vacuum --client=32 --time=120 --log),
			"--log-prefix=$dir/round$round",
			'--random-seed=' . ($seed * 100_000 + $round),
			"--define=round=$round",
			'--define=n=0',
			"--file=$dir/insert.sql\@100",
			"--file=$dir/checkpoint.sql\@1",
			"--file=$dir/switch.sql\@1",
			$primary->connstr('postgres')
		],
		out => File::Temp->new);

	PostgreSQL::Test::Pause::poll(
		'the writers',
		sub () { sql("SELECT count(*) FROM rows WHERE round = $round") >= 10 }
	);
	return $pid;
}

# How many inserts each client was told are committed.
sub acknowledged ($round, $pid)
{
	my %count;

	waitpid $pid, 0;
	$count{$_}++
	  for slurp_file("$dir/round$round.$pid") =~ /^(\d+) \d+ \d+ 0 /mg;
	return \%count;
}

sub kill_one ($round, $victim)
{
	my $writers = start_writers($round);
	my $logged = -s $primary->logfile;
	my $pid = sql(
		"SELECT pid FROM pg_stat_activity WHERE backend_type = '$victim'
		 AND pid <> pg_backend_pid() ORDER BY backend_start LIMIT 1");

	sleep rand 0.15;
	$victim eq 'postmaster' ? $primary->kill9 : kill 'KILL', $pid;
	my $acknowledged = acknowledged($round, $writers);
	$victim eq 'postmaster'
	  ? $race->start_after_kill
	  : $primary->wait_for_log(qr/ready to accept connections/, $logged);
	return $acknowledged;
}

# Writes to /dev/full fail as they do on a full disk.
sub fill_disk ($round)
{
	$primary->append_conf('postgresql.conf', 'restart_after_crash = off');
	$primary->reload;

	my $writers = start_writers($round);
	my $logged = -s $primary->logfile;
	my $link =
		$primary->data_dir
	  . '/pg_wal/'
	  . sql(
		"SELECT pg_walfile_name(pg_current_wal_insert_lsn() + 30 * $segment)"
	  );

	unlink $link;
	symlink '/dev/full', $link or die "cannot create $link: $!";
	my $acknowledged = acknowledged($round, $writers);
	$primary->wait_for_log(qr/database system is shut down/, $logged);
	ok( $primary->log_contains(
			qr/PANIC: +could not write to log file.*No space left/, $logged),
		'the WAL disk fills');
	unlink $link;
	$primary->stop('immediate', fail_ok => 1);
	$race->start_after_kill;
	return $acknowledged;
}

sub verify ($round, $acknowledged, $start, $what)
{
	# A client's rows are numbered from 1, so a count shows any gap.
	my %found = split /[|\n]/, sql(
		"SELECT client, count(*) FROM rows WHERE round = $round
		 GROUP BY 1 HAVING count(*) = max(n)");
	my @lost =
	  grep { ($found{$_} // 0) < $acknowledged->{$_} } keys %$acknowledged;
	my $end = sql("SELECT pg_logical_emit_message(false, '', '', true)");
	my $summary =
	  'SELECT count(*), count(*) FILTER (WHERE md5(payload) <> digest) FROM rows';
	my $rows = sql($summary);

	ok(%$acknowledged && !@lost,
		"round $round, $what: every acknowledged commit is there");
	like($rows, qr/\|0\z/, 'every row is intact');
	command_ok(
		[
			qw(pg_amcheck --heapallindexed --table=rows),
			$primary->connstr('postgres')
		],
		'pg_amcheck is clean');
	command_ok(
		[
			qw(pg_waldump --quiet --path),
			$primary->data_dir . '/pg_wal',
			"--start=$start",
			"--end=$end",
			split /\|/,
			sql("SELECT pg_walfile_name('$start'), pg_walfile_name('$end'::pg_lsn - 1)"
			)
		],
		'pg_waldump reads to the end');

	PostgreSQL::Test::Pause::poll(
		'the standby',
		sub () {
			$standby->safe_psql('postgres',
				"SELECT pg_last_wal_replay_lsn() >= '$end'") eq 't';
		});
	is($standby->safe_psql('postgres', $summary), $rows,
		'the standby agrees');
	sql("SELECT pg_replication_slot_advance('waldump', '$end')");
	return;
}

sub one_round ($round, $what, $harm)
{
	my $buffers = pick(qw(32kB 32kB 40kB 128kB 1MB 16MB));
	my %settings = (
		wal_buffers => $buffers,
		wal_insert_locks => pick(1, 8, 8, 32),
		fsync => pick(qw(on off)),
		restart_after_crash => 'on');

	sql('TRUNCATE rows') if $round % 4 == 0;
	$primary->append_conf('postgresql.conf', "$_ = $settings{$_}")
	  for sort keys %settings;
	$primary->restart;

	my $start = sql('SELECT pg_current_wal_insert_lsn()');
	verify($round, $harm->(), $start, "$what, wal_buffers = $buffers");
	return;
}

for my $round (1 .. $kills)
{
	my $victim = $victims[ $round % @victims ];

	one_round($round, "$victim killed", sub () { kill_one($round, $victim) });
}
one_round($kills + 1, 'disk full', sub () { fill_disk($kills + 1) });

unlike(
	slurp_file($_->logfile),
	qr/TRAP:|inconsistent page|PANIC:(?!.*No space left)/,
	'no assertion or consistency check failed on the ' . $_->name
) for $primary, $standby;

done_testing();
