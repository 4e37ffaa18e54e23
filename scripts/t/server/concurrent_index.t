# Concurrent index builds wait for VXID locks.  Under many writers, none hangs
# and none misses a row.  ROUNDS says how many to make.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use File::Temp ();
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Uncontended::Sys::Run qw(spawn);

my $rounds = $ENV{ROUNDS} || 10;
my $node = PostgreSQL::Test::Cluster->new('main');

# Beside the writers, VACUUM would try for five seconds a round to truncate.
$node->init;
$node->append_conf(
	'postgresql.conf', "max_connections = 50
log_statement = none
autovacuum = off
vacuum_truncate = off
lock_timeout = '${PostgreSQL::Test::Utils::timeout_default}s'");
$node->start;
$node->safe_psql(
	'postgres', 'CREATE EXTENSION amcheck;
	CREATE TABLE t (id int PRIMARY KEY, n int, m int)');

# Each writer has rows of its own, so writers cannot deadlock.
my $script = PostgreSQL::Test::Utils::tempdir() . '/write.sql';
append_to_file(
	$script, q{
\set id :client_id * 100 + random(1, 30)
\set how random(1, 4)
BEGIN;
\if :how = 1
DELETE FROM t WHERE id = :id;
\else
INSERT INTO t VALUES (:id, 0, 0)
	ON CONFLICT (id) DO UPDATE SET n = t.n + :how % 2, m = t.m + 1;
\endif
\sleep 2 ms
COMMIT;
});

my $output = File::Temp->new;
my $writers = spawn(
	[
		qw(pgbench --no-vacuum --client=32 --time=36000 --exit-on-abort),
		"--file=$script", $node->connstr('postgres')
	],
	out => $output);
my $session = $node->background_psql('postgres');
my $check = "SELECT bt_index_check('t_n', heapallindexed => true)";

$session->set_query_timer_restart;
$node->poll_query_until('postgres',
	'SELECT count(DISTINCT id / 100) = 32 FROM t')
  or die 'the writers did not start';
my $done = grep {
	$session->query_safe(
		"CREATE INDEX CONCURRENTLY t_n ON t (n); $check;
		 REINDEX INDEX CONCURRENTLY t_n; $check;
		 DROP INDEX CONCURRENTLY t_n; VACUUM t; SELECT 'sound'") =~ /sound/
} 1 .. $rounds;

is($done, $rounds, "$rounds rounds end, and amcheck passes each index");
is( $session->query_safe(
		"SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
	),
	33,
	'with all 32 writers still at work') or diag slurp_file("$output");

kill 'TERM', $writers;
waitpid $writers, 0;
$session->quit;
done_testing();
