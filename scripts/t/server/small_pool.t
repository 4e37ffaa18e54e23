# Everything at once in 16MB of buffers, across an XID wraparound, with a standby
# that answers queries.  DURATION says for how many seconds.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);
use Workers
  qw(attempt connect_to finish_workers pick repeat_until start_worker);

my $seconds = $ENV{DURATION} || 5;
my $accounts = 20_000;
my $primary = PostgreSQL::Test::Cluster->new('primary');

$primary->init(allows_streaming => 1);
$primary->append_conf(
	'postgresql.conf', 'shared_buffers = 16MB
max_connections = 40
max_prepared_transactions = 10
wal_keep_size = 4GB
autovacuum = off
max_standby_streaming_delay = 1s
hot_standby_feedback = on
log_statement = none');
$primary->start;
$primary->safe_psql('postgres', 'UPDATE pg_database SET datallowconn = true');

# No XID may be more than half the circle behind, so go round in steps.
for my $xid (1400 * 2**20, 2800 * 2**20, 2**32 - 2048)
{
	$primary->command_ok([qw(vacuumdb --all --freeze --quiet)],
		'all is frozen');
	$primary->stop;
	append_to_file(
		sprintf('%s/pg_xact/%04X', $primary->data_dir, $xid / 2**20),
		"\0" x 2**18);
	command_ok(
		[ 'pg_resetwal', "--next-transaction-id=$xid", $primary->data_dir ],
		"XIDs move on to $xid");
	$primary->start;
}
$primary->command_ok([qw(vacuumdb --all --freeze --quiet)], 'all is frozen');
$primary->safe_psql(
	'postgres', "CREATE EXTENSION amcheck;
	CREATE TABLE accounts (id int PRIMARY KEY, balance int, filler text);
	INSERT INTO accounts SELECT generate_series(1, $accounts), 100, repeat('x', 1000)"
);
$primary->backup('backup');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->start;

my $deadline = time + $seconds;
my $total =
  'SELECT count(*) || \' \' || sum(balance) FROM accounts WHERE id > 0';
my $right = "$accounts " . 100 * $accounts;

# A worker that does one thing again and again, and reports each outcome once.
sub repeating ($node, $name, $step)
{
	return start_worker(
		$seconds,
		sub ($report) {
			my ($db, %seen) = connect_to($node);

			my $once = sub () {
				my $outcome = $step->($db);

				$report->("$name $outcome") unless $seen{$outcome}++;
			};

			repeat_until($deadline, $once);

			# A slow machine needs longer to get there.
			$once->()
			  until $db->selectrow_array(
				'SELECT txid_snapshot_xmax(txid_current_snapshot()) > 2 ^ 32 + 100'
			  );
		});
}

# Each half of a transfer has a subtransaction of its own.
sub transfer ($db)
{
	my $prepared = rand() < 0.2;
	my $pairs = pick(1, 1, 5, 40);
	my @ids =
	  sort { $a <=> $b } map { 1 + int rand $accounts } 1 .. 2 * $pairs;
	my $outcome = attempt(
		$db, 'BEGIN',
		sub () {
			for my $i (keys @ids)
			{
				my $move =
				  sprintf
				  'UPDATE accounts SET balance = balance + %d WHERE id = %d',
				  $i % 2 ? 7 : -7, $ids[$i];

				$db->do("SAVEPOINT s; $move; ROLLBACK TO s") if rand() < 0.1;
				$db->do("SAVEPOINT s; $move");
			}
		},
		$prepared ? "PREPARE TRANSACTION '$$'" : 'COMMIT');

	$db->do(pick(qw(COMMIT ROLLBACK)) . " PREPARED '$$'") if $prepared;
	return $outcome;
}

sub audit ($db)
{
	my $found;
	my $outcome = attempt(
		$db,
		'BEGIN; SET LOCAL enable_seqscan = ' . pick(qw(on off)),
		sub () { $found = $db->selectrow_array($total) });

	return $outcome ne 'ok' || $found eq $right ? $outcome : "wrong: $found";
}

# A standby may cancel a query to let replay go on, or end its session.
sub audit_standby ($)
{
	my $outcome = eval { audit(connect_to($standby)) } // '40001';

	return $outcome =~ s/\A(?:40001|40P01)\z/cancelled/r;
}

sub churn_table ($db)
{
	my $name = "scratch$$";
	my $fill =
	  "INSERT INTO $name SELECT generate_series(1, 2000), repeat('x', 500)";

	$db->do($_)
	  for "CREATE TABLE $name (id int PRIMARY KEY, filler text)", $fill,
	  "TRUNCATE $name", $fill, "DELETE FROM $name WHERE id > 100",
	  "VACUUM $name";

	my $sum = $db->selectrow_array("SELECT sum(id) FROM $name");

	$db->do("DROP TABLE $name");
	return $sum == 5050 ? 'ok' : "wrong: $sum";
}

sub churn_database ($db)
{
	$db->do('CREATE DATABASE passing');
	connect_to($primary, 'passing')
	  ->do('CREATE TABLE t AS SELECT generate_series(1, 50000)');
	$db->do('DROP DATABASE passing');
	return 'ok';
}

sub vacuum ($db)
{
	$db->do('VACUUM ' . pick('', 'FREEZE') . ' accounts');
	sleep 0.2;
	return 'ok';
}

my @lines = finish_workers(
	(map { repeating($primary, transfer => \&transfer) } 1 .. 4),
	(   map {
			(   repeating($primary, audit => \&audit),
				repeating($primary, table => \&churn_table))
		} 1 .. 2),
	repeating($primary, database => \&churn_database),
	repeating($primary, vacuum => \&vacuum),
	repeating($standby, standby => \&audit_standby));
my %outcomes = map { $_ => 1 } @lines;

delete $outcomes{'standby cancelled'};
is_deeply(
	[ sort keys %outcomes ],
	[ map { "$_ ok" } qw(audit database standby table transfer vacuum) ],
	'every kind of work succeeds, and every sum is right');
cmp_ok($primary->safe_psql('postgres', 'SELECT txid_current()'),
	'>', 2**32, 'XIDs wrapped around meanwhile');

$primary->wait_for_replay_catchup($standby);
for my $node ($primary, $standby)
{
	is($node->safe_psql('postgres', $total),
		$right, $node->name . ' ends with the right sum');
	$node->command_ok([qw(pg_amcheck --heapallindexed postgres)],
		'pg_amcheck is clean');
	unlike(slurp_file($node->logfile),
		qr/TRAP:|PANIC:/, 'no assertion failed');
}

done_testing();
