package Uncontended::Compare::Measure;

# Measuring the cells of a plan that are not complete, workload by workload.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(max uniq);
use Uncontended::Compare::Cold;
use Uncontended::Compare::Machine
  qw(describe_cell describe_machine describe_sides);
use Uncontended::Compare::Pairs qw(each_round);
use Uncontended::Compare::Report::Words
  qw(cell_label ratio_text settings_text);
use Uncontended::Compare::Rig;
use Uncontended::Compare::Warm;
use Uncontended::Sys::Command qw(stop_if_interrupted);

our @EXPORT_OK = qw(measure);

my %methods = (
	warm => 'Uncontended::Compare::Warm',
	cold => 'Uncontended::Compare::Cold');

sub measure_cell ($rig, $results, $cell)
{
	my $plan = $results->plan;
	my $method = $methods{ $plan->{sessions} }->new($rig, $cell);

	$rig->configure($cell->{settings});
	$rig->warm_buffers;
	$method->prepare($plan->{time});
	$results->describe($cell, describe_cell($rig, $cell));
	each_round(
		@{ $cell->{runs} } / 2 + 1,
		$plan->{rounds},
		[qw(base test)],
		sub ($round, @order) {
			my @runs = $method->round($round, @order);

			$results->add_round(
				$cell,
				map {
					+{ %{ $runs[$_] }, side => $order[$_], round => $round }
				} keys @runs);
			print '.';
			stop_if_interrupted();
		});
	return;
}

sub open_rig ($results, $workload, @cells)
{
	my $rig = Uncontended::Compare::Rig->new($results->plan, $workload,
		max map { $_->{clients} } @cells);
	my %tried;

	# Find a bad setting now rather than an hour in.
	$tried{ settings_text($_) }++
	  or $rig->configure($_)
	  for map { $_->{settings} } reverse @cells;
	$rig->configure($cells[0]{settings});
	$results->begin(describe_machine($rig), describe_sides($rig));
	$rig->set_up;
	return $rig;
}

sub measure_workloads ($results, @cells)
{
	my $plan = $results->plan;
	my @workloads = uniq map { $results->workload($_) } @cells;
	my $number = 0;

	Uncontended::Compare::Rig::check($plan, $_,
		max map { $_->{clients} } @cells)
	  for @workloads;
	for my $workload (@workloads)
	{
		my @own = grep { $results->workload($_) == $workload } @cells;
		my $rig = open_rig($results, $workload, @own);

		for my $cell (@own)
		{
			printf '[%d/%d] %s ', ++$number, scalar @cells, cell_label($cell);
			measure_cell($rig, $results, $cell);
			say ' ', ratio_text($cell->{summary});
		}
	}
	return;
}

sub measure ($results)
{
	my $plan = $results->plan;
	my @cells = grep { !$results->is_complete($_) } $results->cells or return;
	my $runs = 0;

	$runs += 2 * ($plan->{rounds} + 2) - @{ $_->{runs} } for @cells;
	printf "%d cells of %d rounds: about %.0f minutes\n", scalar @cells,
	  $plan->{rounds}, max(1, $runs * ($plan->{time} + 1) / 60);

	my $finished = eval { measure_workloads($results, @cells); 1 };
	my $error = $@;

	$results->save if $results->is_open;
	die $error unless $finished;
	return;
}

1;
