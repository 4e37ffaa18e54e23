package Uncontended::Compare::Measure;

# Measuring the cells of a plan that are not complete, workload by workload.
#
# A pilot gives a cell its size, and then each round has new servers and new
# sessions.  Once those are warm the sides take short turns, so that the
# machine's noise falls on both alike.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(all max sum uniq);
use Uncontended::Compare::Machine
  qw(describe_cell describe_machine describe_sides);
use Uncontended::Compare::Pairs qw(in_turn);
use Uncontended::Compare::Pilot qw(pilot sample_waits shape);
use Uncontended::Compare::Report::Words
  qw(cell_label ratio_text settings_text);
use Uncontended::Compare::Rig;
use Uncontended::Compare::Room qw(WAL_BUDGET);
use Uncontended::Compare::Run;
use Uncontended::Sys::Command qw(stop_if_interrupted);

our @EXPORT_OK = qw(measure play_round);

# A stopped driver holds its locks, runs into timeouts and falls behind its
# schedule, and we cannot make someone else's server rest.
sub may_take_turns ($rig)
{
	return 0
	  if $rig->servers < 2
	  || $rig->is_cold
	  || $rig->{workload}{rate}
	  || $rig->{workload}{latency_limit};
	return all
	{
		$_->is_ours && !$_->sql(
			q{SELECT count(*) FROM pg_settings WHERE setting <> '0'
		  AND name ~ '^(statement|lock|transaction|idle_.*)_timeout$'})
	} $rig->servers;
}

sub whole_run ($rig, $side, $cell)
{
	return Uncontended::Compare::Run::by_sysbench($rig, $side, $cell)
	  if $rig->driver($side)->{keeps_no_log};
	return Uncontended::Compare::Run->start($rig, $side, $cell)
	  ->take_turn->finish;
}

# Give the cell its size and its waits, from pilots of about this length.
sub size_cell ($rig, $cell, $length)
{
	my ($time, %pilots) = $rig->{plan}{time};

	for my $side (qw(base test))
	{
		my $run = sub () { whole_run($rig, $side, $cell) };

		$pilots{$side} =
		  $rig->driver($side)->{keeps_no_log}
		  ? {
			%{ $pilots{base} },
			waits => sample_waits($rig->server($side), $run)
		  }
		  : pilot($rig, $side, $cell->{clients}, $length);
		$cell->{waits}{$side} = $pilots{$side}{waits};
	}

	# A cold run has no time to get warm, and its first quarter is measured too.
	if ($rig->is_cold)
	{
		$_->{warm_up_s} = $_->{connecting_s} + $time / 4 for values %pilots;
		$time *= 3 / 4;
	}
	$cell->{size} =
	  shape(@pilots{qw(base test)}, $time, may_take_turns($rig));
	return;
}

# The WAL that the faster side writes from connecting to leaving, and a margin.
sub wal_needed ($size)
{
	my $unmeasured = 0.1 + max values %{ $size->{warm_up_s} };

	return 1.3 * $size->{wal_bytes} * (1 + $unmeasured / $size->{seconds});
}

# New WAL segments slow a pilot down, so one that needed more recycled segments
# is run again once it has them.  A cell that has begun keeps its size.
sub prepare_cell ($rig, $cell)
{
	my $has_begun = @{ $cell->{runs} } && $cell->{size}{turns};

	for my $try (1 .. 3)
	{
		size_cell($rig, $cell,
			$try < 3 ? $rig->{plan}{time} : $cell->{size}{seconds})
		  unless $has_begun;
		my $size = $cell->{size};

		last if $size->{wal_bytes} <= WAL_BUDGET / 32;
		last if !$rig->fill_wal_pools(wal_needed($size));
		last if $size->{wal_bytes} <= WAL_BUDGET / 4;
	}
	return;
}

# Returns a run for each side, in this order.
sub play_round ($rig, $cell, $number, @order)
{
	$rig->renew($number) if $number > 1;
	return map { whole_run($rig, $_, $cell) } @order
	  if $cell->{size}{turns} == 1;

	my @runs =
	  map { Uncontended::Compare::Run->start($rig, $_, $cell) } @order;

	# Strictly by turns, so that each follows a rest of the same length.
	$_->take_turn for (@runs) x $cell->{size}{turns};
	return map { $_->finish } @runs;
}

sub measure_cell ($rig, $results, $cell)
{
	$rig->configure($cell->{settings});
	$rig->warm_buffers;
	prepare_cell($rig, $cell);
	%$cell = (%$cell, %{ describe_cell($rig, $cell) });
	for my $round (@{ $cell->{runs} } / 2 + 1 .. $results->plan->{rounds})
	{
		my @order = in_turn($round, qw(base test));
		my @runs = play_round($rig, $cell, $round, @order);

		@$_{qw(side round)} = (shift @order, $round) for @runs;
		$results->add_round($cell, @runs);
		print '.';
		stop_if_interrupted();
	}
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

sub measure ($results)
{
	my $plan = $results->plan;
	my @cells = grep { !$results->is_complete($_) } $results->cells or return;
	my @workloads = uniq map { $results->workload($_) } @cells;
	my $runs = sum map { 2 * ($plan->{rounds} + 2) - @{ $_->{runs} } } @cells;
	my $number = 0;

	printf "%d cells of %d rounds: about %.0f minutes\n", scalar @cells,
	  $plan->{rounds}, max(1, $runs * ($plan->{time} + 1) / 60);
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
	$results->save;
	return;
}

1;
