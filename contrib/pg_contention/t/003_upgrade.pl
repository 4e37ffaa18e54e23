# Copyright (c) 2026, the pg-uncontended developers

# Each earlier version works with this library, and upgrades to what a new
# installation has, under the views that its users made.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', "shared_preload_libraries = 'pg_contention'
pg_contention.include_idle = on");
$node->start;

my %views = (
	'1.0' => [qw(waits info)],
	'1.1' => [qw(waits info details advice)]);
my $columns =
  "SELECT attrelid::regclass || '.' || attname || ' ' || atttypid::regtype FROM pg_attribute
	WHERE attrelid::regclass::text ~ '^pg_contention' ORDER BY attrelid::regclass::text, attnum";
my $members =
  "SELECT pg_describe_object(classid, objid, 0), pg_get_acl(classid, objid, 0) FROM pg_depend
	WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_contention') ORDER BY 1";

$node->safe_psql('postgres', 'CREATE EXTENSION pg_contention');
$node->poll_query_until('postgres',
	'SELECT rounds > 0 FROM pg_contention_info')
  or die 'there are no samples';

for my $version (sort keys %views)
{
	my $database = "from_$version";
	my @views = @{ $views{$version} };
	my $use = join ';',
	  (map { "SELECT FROM (SELECT v FROM my_$_ v OFFSET 0) whole" } @views),
	  "SELECT rounds > 0, (SELECT count(*) FROM my_waits WHERE wait_event = 'CheckpointerMain') FROM my_info";

	$node->safe_psql('postgres', qq{CREATE DATABASE "$database"});
	$node->safe_psql(
		$database, join ';',
		"CREATE EXTENSION pg_contention VERSION '$version'",
		map { "CREATE VIEW my_$_ AS TABLE pg_contention_$_" } @views);
	like($node->safe_psql($database, $use),
		qr/^t\|1\z/m, "version $version works with this library");

	my @before = split /\n/, $node->safe_psql($database, $columns);

	$node->safe_psql($database, 'ALTER EXTENSION pg_contention UPDATE');
	like($node->safe_psql($database, $use),
		qr/^t\|1\z/m, "its users' views outlive the upgrade");

	my %after = map { $_ => 1 } split /\n/,
	  $node->safe_psql($database, $columns);

	is_deeply([ grep { !$after{$_} } @before ], [], 'which loses no column');
	is( $node->safe_psql($database, "$columns; $members"),
		$node->safe_psql('postgres', "$columns; $members"),
		'and gives the objects and privileges of a new installation');
	is( $node->safe_psql(
			$database,
			"SELECT extversion FROM pg_extension WHERE extname = 'pg_contention'"
		),
		'1.2',
		'at version 1.2');
}

done_testing();
