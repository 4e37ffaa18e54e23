package Uncontended::Compare::Report::Words;

# The words and numbers that all reports share.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(max pairs);
use POSIX      ();

our @EXPORT_OK =
  qw(figure settings_text cell_name cell_label interval_text ratio_text
  top_waits flush_text finished_cells detail_rows);

my @measures = (
	p50_ms => 'median latency, ms',
	p99_ms => '99th percentile, ms',
	server_cpu_us => 'server CPU, us/tx',
	driver_cpu_us => 'driver CPU, us/tx',
	context_switches => 'context switches/tx',
	wal_mb_per_s => 'WAL, MB/s');
my @retries = (
	retried => 'retried transactions',
	retries => 'retries',
	failed => 'failed transactions');
my @lateness =
  (skipped => 'skipped transactions', late => 'over the latency limit');
my @noise =
  (steal_share => 'CPU stolen', foreign_share => 'CPU used by others');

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

# The same for cells that differ only in their clients.
sub cell_name ($cell)
{
	return join ', ', $cell->{workload},
	  settings_text($cell->{settings}) || ();
}

sub cell_label ($cell)
{
	return
		cell_name($cell)
	  . ", $cell->{clients} client"
	  . ($cell->{clients} == 1 ? '' : 's');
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
	my $row = sub ($key, $title, $format) {
		my @values = map { $summary->{$_}{$key} } qw(base test);

		return unless grep { defined } @values;
		return [
			$title,
			(map { defined ? $format->($_) : '-' } @values),
			interval_text(($summary->{intervals} // {})->{$key})
		];
	};
	my @counts = (
		defined $workload->{max_tries} ? @retries  : (),
		$workload->{latency_limit}     ? @lateness : ());

	unshift @counts, transactions => 'successful transactions' if @counts;
	return (map { $row->(@$_, \&figure) } pairs @measures), (
		map {
			$row->(@$_, sub ($count) { $count })
		} pairs @counts),
	  map {
		$row->(@$_, sub ($share) { sprintf '%.1f%%', 100 * $share })
	  } pairs @noise;
}

# The same for the script of a mix that has this name and these figures.
sub script_rows ($name, $script)
{
	my $both = sub ($key) {
		map { figure($script->{$_}{$key}) } qw(base test);
	};

	return [ "$name, tps", $both->('tps'), interval_text($script) ],
	  [ "$name, median ms", $both->('p50_ms'), '' ],
	  [ "$name, p99 ms", $both->('p99_ms'), '' ];
}

sub detail_rows ($cell, $workload)
{
	my ($scripts, @parts) =
	  ($cell->{summary}{scripts} // [], $workload->parts);

	return (
		map { script_rows($parts[$_]{name}, $scripts->[$_]) }
		  keys @$scripts),
	  measure_rows($cell, $workload);
}

1;
