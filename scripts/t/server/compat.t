# Stock and patched servers open each other's clusters and follow each other's
# WAL, and modules built for stock work in ours.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my %prefix = (stock => $ENV{STOCK_PREFIX}, patched => $ENV{PATCHED_PREFIX});
my $digest = 'SELECT count(*), sum(hashtext(payload)) FROM t';

sub node ($build, $name)
{
	return PostgreSQL::Test::Cluster->new("${name}_$build",
		install_path => $prefix{$build});
}

sub write_rows ($node)
{
	$node->safe_psql(
		'postgres', q{
		CREATE TABLE IF NOT EXISTS t (id serial PRIMARY KEY, payload text STORAGE EXTERNAL);
		INSERT INTO t (payload) SELECT repeat(md5(random()::text), 1 << n % 14)
			FROM generate_series(1, 100) n;
		SELECT pg_logical_emit_message(true, '', repeat('x', 1000000)), pg_switch_wal();
		DELETE FROM t WHERE id % 7 = 0});
	return $node->safe_psql('postgres', $digest);
}

# Give one node's data directory, as it is, to another.
sub hand_over ($from, $to)
{
	rename $from->data_dir, $to->data_dir or die "cannot move the data: $!";
	$to->append_conf('postgresql.conf', 'port = ' . $to->port);
	$to->start;
	return;
}

for my $pair ([qw(stock patched)], [qw(patched stock)])
{
	my ($one, $other) = @$pair;
	my ($owner, $guest, $standby) =
	  (node($one, 'owner'), node($other, 'guest'), node($other, 'standby'));

	$owner->init(allows_streaming => 1);
	$owner->append_conf('postgresql.conf', 'wal_buffers = 128kB');
	$owner->start;
	is( $owner->safe_psql('postgres', "SELECT version() ~ 'pg-uncontended'"),
		$one eq 'patched' ? 't' : 'f',
		"the $one build is what it claims");

	$owner->backup('backup');
	$standby->init_from_backup($owner, 'backup', has_streaming => 1);
	$standby->start;
	my $rows = write_rows($owner);
	$owner->wait_for_replay_catchup($standby);
	is($standby->safe_psql('postgres', $digest), $rows,
		"$other follows $one");
	$standby->stop;

	for my $mode (qw(fast immediate))
	{
		$rows = write_rows($owner);
		$owner->stop($mode);
		hand_over($owner, $guest);
		is($guest->safe_psql('postgres', $digest),
			$rows, "$other opens a cluster of $one after a $mode stop");
		$guest->command_ok(
			[qw(pg_amcheck --install-missing --heapallindexed postgres)],
			'and finds it sound');
		$guest->stop;
		hand_over($guest, $owner);
	}
	$owner->stop;
}

my $stock_lib = "$prefix{stock}/lib/postgresql";
my $node = node('patched', 'modules');

$node->init;
$node->append_conf(
	'postgresql.conf', "dynamic_library_path = '$stock_lib'
	shared_preload_libraries = 'pg_stat_statements, pg_prewarm, auto_explain'");
$node->start;

opendir my $list, $stock_lib or die "cannot list $stock_lib: $!";
my @modules = grep { /\.so\z/ && !/\Alibpqwalreceiver/ } readdir $list;
my @refused =
  grep { $node->psql('postgres', "LOAD '$stock_lib/$_'") } @modules;
cmp_ok(scalar @modules, '>', 50, 'stock has its modules');
is("@refused", '', 'they all load');

is( $node->safe_psql(
		'postgres', qq{
		CREATE EXTENSION pg_stat_statements; CREATE EXTENSION pg_buffercache;
		CREATE EXTENSION pg_prewarm; CREATE EXTENSION amcheck;
		DO 'BEGIN PERFORM bt_index_check(''pg_class_oid_index'', true); END';
		SELECT pg_prewarm('pg_class') > 0,
			(SELECT count(*) > 0 FROM pg_stat_statements),
			(SELECT count(relfilenode) > 0 FROM pg_buffercache),
			strpos(pg_read_file('/proc/self/maps'), '$prefix{patched}/lib/postgresql') = 0}
	),
	't|t|t|t',
	'those that use shared memory and locks work, with none of ours loaded');

# One package of pg_contention serves both servers.
my $plain = node('stock', 'contention');

$plain->init;
$plain->append_conf(
	'postgresql.conf',
	"shared_preload_libraries = '$prefix{patched}/lib/postgresql/pg_contention'
	dynamic_library_path = '$prefix{patched}/lib/postgresql'");
$plain->start;
$plain->safe_psql('postgres',
	'CREATE EXTENSION pg_contention; SELECT pg_contention_reset(); TABLE pg_contention_advice'
);
like(
	($plain->psql('postgres', "TABLE pg_contention_$_"))[2],
	qr/cannot count this server's/,
	"stock loads our pg_contention, and says that it has no $_"
) for qw(lwlocks plans);

sub exported ($build)
{
	my ($symbols) = run_command(
		[ qw(nm --dynamic --defined-only), "$prefix{$build}/bin/postgres" ]);

	# One with a version is the C library's, which a module finds there.
	return grep { !/\@/ } $symbols =~ /(\S+)$/mg;
}

my %ours = map { $_ => 1 } exported('patched');
ok($ours{LWLockAcquire}, 'the server exports its symbols');
is(join(' ', grep { !$ours{$_} } exported('stock')),
	'', 'all that stock does');

done_testing();
