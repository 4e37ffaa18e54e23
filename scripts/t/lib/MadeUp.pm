package MadeUp;

# Results from runs that never took place, for tests that must not depend on
# the machine's speed.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Compare::Results;
use Uncontended::Compare::Workload;

our @EXPORT_OK = qw(made_up_round made_up_results);

# Two runs.  The test side is $ratio times as fast, give or take a thousandth,
# and both have these fields besides.
sub made_up_round ($round, $ratio, %fields)
{
	my $run = sub ($side, $tps) {
		return {
			side => $side,
			round => $round,
			tps => $tps,
			transactions => int $tps,
			p50_ms => 1000 / $tps,
			p99_ms => 5000 / $tps,
			server_cpu_s => 1,
			driver_cpu_s => 0.5,
			wal_bytes => 0,
			capacity_s => 2,
			steal_s => 0,
			foreign_s => 0,
			output => '',
			%fields
		};
	};

	return $run->('base', 10_000),
	  $run->('test', 10_000 * $ratio * (1 + ($round % 3 - 1) / 1000));
}

# A comparison that has begun, with a cell for each count of clients.
sub made_up_results ($dir, $name, $rounds, @clients)
{
	my %plan = (
		vary => 'server',
		sessions => 'cold',
		rounds => $rounds,
		time => 1,
		scale => 1,
		workloads => [
			Uncontended::Compare::Workload->new(
				name => $name,
				script => 'SELECT')
		],
		map { $_ => { prefix => $_, settings => {} } } qw(base test));
	my @cells = map {
		+{
			workload => $name,
			clients => $_,
			settings => {},
			runs => [],
			size => { seconds => 1 },
			waits => {
				base => { 'Lock:object' => 0.88, CPU => 0.12 },
				test => { CPU => 1 }
			},
		}
	} @clients;
	my $results =
	  Uncontended::Compare::Results->create($dir, \%plan, \@cells);

	$results->begin(
		{ cpus => 2, cpu => 'a CPU', kernel => 'Linux' },
		{ map { $_ => { version => 'PostgreSQL' } } qw(base test) });
	return $results;
}

1;
