package Uncontended::Compare::Report::Words;

# The words and numbers that all reports share.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(max pairs);
use POSIX      ();

our @EXPORT_OK = qw(figure settings_text cell_label interval_text ratio_text
  top_waits flush_text finished_cells measure_rows script_rows);

my @measures = (
	p50_ms => 'median latency, ms',
	p99_ms => '99th percentile, ms',
	server_cpu_us => 'server CPU, us/tx',
	driver_cpu_us => 'driver CPU, us/tx',
	context_switches => 'context switches/tx',
	wal_mb_per_s => 'WAL, MB/s');
my @troubles = (
	transactions => 'successful transactions',
	retried => 'retried transactions',
	retries => 'retries',
	failed => 'failed transactions',
	skipped => 'skipped transactions',
	late => 'over the latency limit');

# Three significant digits or more, without an exponent.
sub figure ($number)
{
	return '-' unless defined $number;
	return '0' if $number < 0.0005;
	return sprintf '%.*f', max(0, 2 - POSIX::floor(log($number) / log 10)),
	  $number;
}

sub settings_text ($settings)
{
	return join ' ', map { "$_=$settings->{$_}" } sort keys %$settings;
}

sub cell_label ($cell)
{
	return join ', ', $cell->{workload},
	  settings_text($cell->{settings}) || (),
	  "$cell->{clients} client" . ($cell->{clients} == 1 ? '' : 's');
}

sub interval_text ($interval)
{
	return $interval && $interval->{low}
	  ? sprintf '%.2f (%.2f-%.2f)', @$interval{qw(ratio low high)}
	  : '';
}

sub ratio_text ($summary)
{
	return interval_text($summary) . " $summary->{verdict}";
}

# The largest shares, as [event, share] pairs.
sub top_waits ($cell, $side, $count = 3)
{
	my $shares = $cell->{waits}{$side} // {};
	my @events =
	  sort { $shares->{$b} <=> $shares->{$a} || $a cmp $b } keys %$shares;

	return map { [ $_, $shares->{$_} ] } splice @events, 0, $count;
}

# How long a WAL flush took on the first side that is ours, and why.
sub flush_text ($cell)
{
	my $wal = $cell->{wal} // return '-';

	return sprintf '%.2f ms, %s',
	  $wal->{flush_ms}{base} // $wal->{flush_ms}{test} // 0,
	  $wal->{delay_ms} ? 'simulated' : $wal->{on};
}

sub finished_cells ($results)
{
	return grep { $_->{summary} } $results->cells;
}

# A cell's figures beyond its rate, as [title, base, test, ratio].
sub measure_rows ($cell, $workload)
{
	my $summary = $cell->{summary};
	my @sides = @$summary{qw(base test)};
	my %asked = (
		map({ $_ => defined $workload->{max_tries} }
			qw(retried retries failed)),
		map { $_ => $workload->{latency_limit} } qw(skipped late));
	my @rows;

	$asked{transactions} = grep { $_ } values %asked;

	for my $pair (pairs @measures)
	{
		my ($key, $title) = @$pair;

		push @rows,
		  [
			$title,
			(map { figure($_->{$key}) } @sides),
			interval_text(($summary->{intervals} // {})->{$key})
		  ]
		  if grep { defined $_->{$key} } @sides;
	}
	for my $pair (grep { $asked{ $_->[0] } } pairs @troubles)
	{
		push @rows,
		  [ $pair->[1], (map { $_->{ $pair->[0] } // 0 } @sides), '' ];
	}
	for my $pair ([ steal_share => 'CPU stolen' ],
		[ foreign_share => 'CPU used by others' ])
	{
		my @shares = map { $_->{ $pair->[0] } } @sides;

		push @rows,
		  [
			$pair->[1],
			(map { defined ? sprintf '%.1f%%', 100 * $_ : '-' } @shares), ''
		  ]
		  if grep { defined } @shares;
	}
	return @rows;
}

# The same for each script of a mix.
sub script_rows ($cell, $workload)
{
	my @parts = $workload->parts;
	my @scripts = @{ $cell->{summary}{scripts} // [] };
	my @rows;

	for my $index (grep { $scripts[$_] } keys @parts)
	{
		my $script = $scripts[$index];
		my $row = sub ($key, $unit, $ratio = '') {
			[
				"$parts[$index]{name}, $unit",
				(map { figure($script->{$_}{$key}) } qw(base test)), $ratio
			]
		};

		push @rows, $row->('tps', 'tps', interval_text($script)),
		  $row->('p50_ms', 'median ms'), $row->('p99_ms', 'p99 ms');
	}
	return @rows;
}

1;
