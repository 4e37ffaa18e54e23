# A configuration file with the settings of earlier releases means the same now.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my %settings = map { split /[ =]/ }
  slurp_file("$RealBin/../lib/released/names") =~ /^setting (.*)/mg;
my $node = PostgreSQL::Test::Cluster->new('main');

$node->init;
$node->append_conf('postgresql.conf', "$_ = $settings{$_}")
  for keys %settings;
$node->append_conf(
	'postgresql.conf', 'shared_preload_libraries = pg_contention
	uncontended.clock_batches = off');
$node->start;

# pg_settings has no row for a name that the server does not know.
for my $name (sort keys %settings)
{
	my $real = $name =~ /\./ ? $name : "uncontended.$name";

	is( $node->safe_psql(
			'postgres',
			"SELECT current_setting('$name') FROM pg_settings WHERE name = '$real'"
		),
		$settings{$name},
		$name);
}
ok( $node->log_contains(qr/WARNING: .*clock_batches" has no effect/),
	'the switch of a patch that is gone gets only a warning');

done_testing();
