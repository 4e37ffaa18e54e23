# With default settings, whatever has room on stock has room on ours.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main',
	install_path => $ENV{PATCHED_PREFIX});

$node->init(allows_streaming => 1);

sub huge_pages ($prefix, @settings)
{
	my ($pages) = run_command(
		[
			"$prefix/bin/postgres", '-D', $node->data_dir,
			(map { "--$_" } @settings),
			qw(-C shared_memory_size_in_huge_pages)
		]);

	return $pages;
}

for my $settings (
	'shared_buffers=128MB',
	'shared_buffers=8GB max_connections=2000',
	'shared_buffers=100GB transaction_buffers=1GB max_locks_per_transaction=1000'
  )
{
	my ($stock, $ours) = map { huge_pages($ENV{$_}, split ' ', $settings) }
	  qw(STOCK_PREFIX PATCHED_PREFIX);

	cmp_ok($stock, '>', 60, "stock needs huge pages with $settings");
	cmp_ok($ours, '<=', $stock, 'and we need no more');
}

# The standby's lock table is full.  If readers get in all the same, their locks have to
# be moved into it when the primary's lock is replayed, and that ends the standby.
$node->append_conf('postgresql.conf',
	"autovacuum = off\nmax_connections = 30");
$node->start;
$node->safe_psql(
	'postgres', q{CREATE TABLE t (a int) PARTITION BY LIST (a);
	SELECT format('CREATE TABLE t%s PARTITION OF t FOR VALUES IN (%1$s)', n)
	FROM generate_series(1, 200) n \gexec});
$node->backup('backup');

my $standby = PostgreSQL::Test::Cluster->new('standby',
	install_path => $ENV{PATCHED_PREFIX});
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'max_standby_streaming_delay = 0');
$standby->start;

my ($hog, @readers) =
  map { $standby->background_psql('postgres', on_error_stop => 0) } 0 .. 16;
$hog->query_safe(
	q{DO 'BEGIN
	PERFORM pg_advisory_lock(n) FROM generate_series(1, 10000000) n;
EXCEPTION WHEN out_of_memory THEN
	PERFORM pg_advisory_unlock(n) FROM generate_series(1, 8) n;
END'});
$_->query('BEGIN; TABLE t') for @readers;
is(scalar(grep { $_->{stderr} =~ /out of shared memory/ } @readers),
	16, 'a full lock table fails the readers');

my $offset = -s $standby->logfile;
$node->safe_psql('postgres', 'BEGIN; LOCK t200; COMMIT; CHECKPOINT');
my $end = $node->lsn('flush');
$node->poll_query_until('postgres',
	"SELECT coalesce(bool_and(replay_lsn >= '$end'), true) FROM pg_stat_replication"
);
ok(!$standby->log_contains(qr/FATAL: +out of shared memory/, $offset),
	"and not the standby's recovery");
$_->quit for $hog, @readers;

done_testing();
