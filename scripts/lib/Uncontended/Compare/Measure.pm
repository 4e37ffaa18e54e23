package Uncontended::Compare::Measure;

# Measuring the cells of a plan: size the runs, warm up, then alternate.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(max min);
use Uncontended::Compare::Machine qw(describe_machine describe_sides);
use Uncontended::Compare::Rig;
use Uncontended::Compare::Waits qw(sample_waits);
use Uncontended::Report::Table  qw(cell_label ratio_text);

our @EXPORT_OK = qw(measure);

my $budget = Uncontended::Compare::Rig::WAL_BUDGET();

# A run lasts a fixed time.  If it writes much WAL it does a fixed amount of
# work instead, so that both sides stay within the recycled segments.
#
# Short runs are slowed by each client's first transaction, so try ever longer
# ones, until the next would be about the same.
sub choose_size ($rig, $workload, $clients, $seconds)
{
	my ($each, $fits, $run, $heavy) = (1);

	while (1)
	{
		$run = $rig->drive('base', $workload, $clients, { each => $each });

		# What is not put back must happen to both sides alike.
		$rig->drive('test', $workload, $clients, { each => $each })
		  if $workload->{keeps_changes} && $run->{wal_bytes};

		my $wal = $run->{wal_bytes} / $run->{transactions};
		$heavy = $run->{tps} * $wal * $seconds > $budget / 32;
		next if $heavy && $rig->fill_wal_pools;

		$fits = max(1, int min($run->{tps} * $seconds, $budget / max(1, $wal)) / $clients);
		last if $fits < 3 * $each && ($fits <= $each || $each > 2);
		$each = min(max($each + 1, int $fits / 2), 100 * $each);
	}

	return !$heavy && $seconds == int $seconds
	  ? { seconds => $seconds, expected => $fits * $clients }
	  : { each => $fits, expected => $fits * $clients };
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
	$cell->{size} //= choose_size($rig, $workload, $cell->{clients}, $plan->{time});
	$rig->fill_wal_pools
	  if grep { $_->{wal_bytes} > $budget / 32 } @{ $cell->{runs} };

	# Watch the waits during the warm-up, where watching does no harm.
	for my $side (qw(base test))
	{
		$cell->{waits}{$side} =
		  sample_waits($rig->server($side), $plan->{time}, sub () { $drive->($side) });
	}

	# A pair that was cut in two is no pair.
	pop @{ $cell->{runs} } if @{ $cell->{runs} } % 2;

	for my $round (@{ $cell->{runs} } / 2 + 1 .. $plan->{rounds})
	{
		for my $side ($round % 2 ? qw(base test) : qw(test base))
		{
			$results->add_run($cell,
				{ %{ $drive->($side) }, side => $side, round => $round });
		}
		print '.';
	}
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
	$rig->configure($_) for distinct_settings(reverse @cells);
	$results->begin(describe_machine($plan), describe_sides($rig));

	for my $index (keys @cells)
	{
		printf '[%d/%d] %s ', $index + 1, scalar @cells, cell_label($cells[$index]);
		measure_cell($rig, $results, $cells[$index]);
		say ' ', ratio_text($cells[$index]{summary});
	}
	return;
}

sub distinct_settings (@cells)
{
	my %seen;

	return grep { !$seen{ join "\0", %$_{ sort keys %$_ } }++ }
	  map { $_->{settings} } @cells;
}

1;
