# Plans are reused behind PgBouncer in transaction mode, where clients with different
# roles and search paths share a session that is reset after each transaction.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');

$node->init;
$node->append_conf('postgresql.conf',
	"log_statement = none\nshared_preload_libraries = pg_contention");
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION pg_contention');
$node->safe_psql(
	'postgres', "CREATE ROLE tenant$_; CREATE SCHEMA AUTHORIZATION tenant$_;
	SET ROLE tenant$_;
	CREATE TABLE item AS SELECT id, id + $_ AS n FROM generate_series(1, 1000) id;
	ALTER TABLE item ADD PRIMARY KEY (id); ANALYZE item") for 0 .. 3;

my ($dir, $port, $config) =
  ($node->host, $node->port, $node->basedir . '/pool.ini');

append_to_file($config, <<"END");
[databases]
postgres = host=$dir port=$port user=${\ scalar getpwuid $>} pool_size=2
[pgbouncer]
unix_socket_dir = $dir
listen_port = 6432
auth_type = any
pool_mode = transaction
server_reset_query = DISCARD ALL
server_reset_query_always = 1
END

local $ENV{PATH} = "$ENV{PATH}:/usr/sbin";
my $pooler = IPC::Run::start(
	[ qw(setpriv --pdeathsig KILL pgbouncer), $config ],
	'2>' => \my $log,
	IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
$pooler->pump until ($log // '') =~ /process up/;

# A row from another tenant's table, or for another key, is a division by zero.
my $script = <<'END';
\set id random(1, 1000)
BEGIN;
SELECT set_config('role', 'tenant' || :client_id, true);
SELECT n FROM item WHERE id = :id \gset
COMMIT;
\set right 1 / case when :n = :id + :client_id then 1 else 0 end
END

for my $protocol (qw(simple extended))
{
	$node->safe_psql('postgres', 'SELECT pg_contention_reset()');
	$node->pgbench(
		"--port=6432 --no-vacuum --client=4 --transactions=100 --protocol=$protocol",
		0,
		[qr{processed: 400/400}],
		[qr/^$/],
		"each client gets its own rows with the $protocol protocol",
		{ "tenants_$protocol" => $script });
	cmp_ok(
		$node->safe_psql(
			'postgres',
			"SELECT count FROM pg_contention_plans WHERE outcome = 'reused'"),
		'>', 600,
		'and most plans are reused');
}
$pooler->kill_kill;

done_testing();
