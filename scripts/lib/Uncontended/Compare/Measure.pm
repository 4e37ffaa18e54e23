package Uncontended::Compare::Measure;

# Measuring the cells of a plan: size the runs, warm up, then alternate.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                    qw(max min);
use Uncontended::Compare::Machine qw(describe_machine describe_sides);
use Uncontended::Compare::Pairs   qw(each_round);
use Uncontended::Compare::Rig;
use Uncontended::Compare::Waits qw(sample_waits);
use Uncontended::Compare::Report::Table
  qw(cell_label ratio_text settings_text);

our @EXPORT_OK = qw(measure);

my $budget = Uncontended::Compare::Rig::WAL_BUDGET();

# Transactions a second, WAL bytes a transaction and seconds to connect, from
# ever longer runs.  The rate leaves out each client's first transaction, which
# is far slower.
sub probe ($rig, $workload, $clients)
{
	my $connecting;
	my $timed = sub ($each) {
		my $run = $rig->drive('base', $workload, $clients, { each => $each });

		$connecting = $run->{connect_s} // 0;

		# What is not put back must happen to both sides alike.
		$rig->drive('test', $workload, $clients, { each => $each })
		  if $workload->{keeps_changes} && $run->{wal_bytes};
		return ($run->{transactions} / $run->{tps}, $run->{wal_bytes});
	};
	my ($each, $first, $wal) = (1, $timed->(1));
	my $took = $first;

	while ($each == 1 || $took - $first < 0.15 && $wal < $budget / 8)
	{
		my $growth = min(0.25 / max($took - $first, $first / 10),
			$budget / 4 / max(1, $wal));

		$each *= max(2, min(50, int $growth));
		($took, $wal) = $timed->($each);
	}
	return ($clients * ($each - 1) / max($took - $first, $took / 10),
		$wal / $clients / $each, $connecting);
}

# A run lasts a fixed time.  If it writes much WAL it does a fixed amount of
# work instead, so that both sides stay within the recycled segments.  So it
# does if connecting is slow, since pgbench counts that against the time.
sub choose_size ($rig, $workload, $clients, $seconds)
{
	my ($tps, $wal, $connecting) = probe($rig, $workload, $clients);
	my $heavy = $tps * $wal * $seconds > $budget / 32;
	my $timed =
	  !$heavy && $connecting < $seconds / 4 && $seconds == int $seconds;

	($tps, $wal) = probe($rig, $workload, $clients)
	  if $heavy && $rig->fill_wal_pools;

	# Allow for headers, or 1 MB records would not come out even.
	my $each = max(1,
		int min($tps * $seconds, 1.01 * $budget / max(1, $wal)) / $clients);

	return {
		expected => $each * $clients,
		$timed ? (seconds => $seconds) : (each => $each)
	};
}

sub measure_cell ($rig, $results, $cell)
{
	my $plan = $results->plan;
	my $workload = $results->workload($cell);
	my $drive = sub ($side) {
		return $rig->drive($side, $workload, @$cell{qw(clients size)});
	};

	$rig->configure($cell->{settings});
	$rig->set_up($workload);
	$cell->{size} //=
	  choose_size($rig, $workload, $cell->{clients}, $plan->{time});
	$rig->fill_wal_pools
	  if grep { $_->{wal_bytes} > $budget / 32 } @{ $cell->{runs} };

	# Watch the waits during the warm-up, where watching does no harm.
	for my $side (qw(base test))
	{
		$cell->{waits}{$side} =
		  sample_waits($rig->server($side), $plan->{time},
			sub () { $drive->($side) });
	}

	# A pair that was cut in two is no pair.
	pop @{ $cell->{runs} } if @{ $cell->{runs} } % 2;

	each_round(
		@{ $cell->{runs} } / 2 + 1,
		$plan->{rounds},
		[qw(base test)],
		sub ($round, @order) {
			$results->add_run($cell,
				{ %{ $drive->($_) }, side => $_, round => $round })
			  for @order;
			print '.';
		});
	return;
}

sub measure ($results)
{
	my $plan = $results->plan;
	my @cells = grep { !$results->is_complete($_) } $results->cells or return;
	my $runs = @cells * 2 * ($plan->{rounds} + 2);

	printf "%d cells of %d rounds: about %.0f minutes\n", scalar @cells,
	  $plan->{rounds}, max(1, ($runs * ($plan->{time} + 0.2) + 20) / 60);

	my $rig = Uncontended::Compare::Rig->new($plan, \@cells);

	# Find a bad setting now rather than an hour in.
	my %tried;
	$tried{ settings_text($_) }++
	  or $rig->configure($_)
	  for map { $_->{settings} } reverse @cells;
	$results->begin(describe_machine($plan), describe_sides($rig));

	for my $index (keys @cells)
	{
		printf '[%d/%d] %s ', $index + 1, scalar @cells,
		  cell_label($cells[$index]);
		measure_cell($rig, $results, $cells[$index]);
		say ' ', ratio_text($cells[$index]{summary});
	}
	return;
}

1;
