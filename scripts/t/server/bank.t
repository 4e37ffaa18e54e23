# Readers on a primary and on a standby see a constant total while money moves
# and old row versions are removed.  DURATION says for how many seconds.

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

my $seconds = $ENV{DURATION} || 5;
my $primary = PostgreSQL::Test::Cluster->new('primary');

$primary->init(allows_streaming => 1);
$primary->append_conf(
	'postgresql.conf', 'max_connections = 30
log_statement = none
max_standby_streaming_delay = -1');
$primary->start;
$primary->safe_psql(
	'postgres', 'CREATE TABLE accounts (id int PRIMARY KEY, balance int);
	INSERT INTO accounts SELECT generate_series(1, 50), 100');
$primary->backup('backup');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->start;

my $dir = PostgreSQL::Test::Utils::tempdir;
my $verify =
  q{SELECT 1 / (count(*) = 50 AND sum(balance) = 5000)::int FROM accounts};
my %scripts = (
	transfer => q{
\set from random(1, 49)
\set to random(:from + 1, 50)
\set amount random(-99, 99)
BEGIN;
UPDATE accounts SET balance = balance - :amount WHERE id = :from;
UPDATE accounts SET balance = balance + :amount WHERE id = :to;
COMMIT;
},
	vacuum => 'VACUUM (TRUNCATE off) accounts',
	read => "$verify;",
	hold =>
	  "BEGIN ISOLATION LEVEL REPEATABLE READ;\n$verify;\n\\sleep 1 ms\n$verify;\nCOMMIT;"
);

append_to_file("$dir/$_", $scripts{$_}) for keys %scripts;

sub start_clients ($node, @options)
{
	my $out = File::Temp->new;
	my @command = (
		qw(pgbench --no-vacuum --protocol=prepared),
		"--time=$seconds", @options);

	return [ spawn([ @command, $node->connstr('postgres') ], out => $out),
		$out ];
}

# Commits come with gaps, so that snapshots are often reused and often not.
my @reading = ('--client=4', "--file=$dir/read\@200", "--file=$dir/hold\@1");
my %clients = (
	'writers' => start_clients(
		$primary, qw(--client=4 --rate=1000),
		"--file=$dir/transfer\@20", "--file=$dir/vacuum\@1"),
	'readers on the primary' => start_clients($primary, @reading),
	'readers on the standby' => start_clients($standby, @reading));

for my $name (sort keys %clients)
{
	my ($pid, $out) = @{ $clients{$name} };

	waitpid $pid, 0;
	is($?, 0, "$name never fail") or diag slurp_file("$out");
	my ($count) = slurp_file("$out") =~ /actually processed: (\d+)/;
	cmp_ok($count, '>', 100, "in $count transactions");
}

done_testing();
