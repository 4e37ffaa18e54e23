package Uncontended::Compare::Summary;

# From a cell's runs to its figures and its verdict, or the reason for none.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(all min sum0);
use Uncontended::Compare::Pairs
  qw(geometric_mean mean paired_ratio percentile verdict);

our @EXPORT_OK = qw(summarize is_judged);

# With this share of the CPUs lost, "no clear difference" means little.
my $much_noise = 0.1;

# A rate that changes by this factor within a run is not steady.
my $much_drift = 1.25;

sub values_of ($key, @runs)
{
	return grep { defined } map { $_->{$key} } @runs;
}

sub total ($key, @runs)
{
	return sum0 values_of($key, @runs);
}

sub latencies (@runs)
{
	return map { $_ => percentile(50, values_of($_, @runs)) }
	  grep { values_of($_, @runs) } qw(p50_ms p99_ms);
}

sub summarize_side (@runs)
{
	my $transactions = total('transactions', @runs);
	my $capacity = total('capacity_s', @runs);
	my %side =
	  (tps => geometric_mean(values_of('tps', @runs)), latencies(@runs));
	my $all_have = sub ($key) { values_of($key, @runs) == @runs };

	$side{"${_}_cpu_us"} = 1e6 * total("${_}_cpu_s", @runs) / $transactions
	  for grep { $all_have->("${_}_cpu_s") } qw(server driver);
	$side{context_switches} = total('context_switches', @runs) / $transactions
	  if $all_have->('context_switches');
	$side{wal_mb_per_s} =
	  total('wal_bytes', @runs) / $transactions * $side{tps} / 1024**2;
	$side{"${_}_share"} = total("${_}_s", @runs) / $capacity
	  for grep { $capacity && values_of("${_}_s", @runs) } qw(steal foreign);
	$side{$_} = total($_, @runs)
	  for qw(transactions failed retried retries skipped late);
	return \%side;
}

# The paired ratio of a figure that $of takes from a run, if all have it.
sub interval ($base, $test, $of)
{
	my @pairs =
	  map { [ scalar $of->($base->[$_]), scalar $of->($test->[$_]) ] }
	  keys @$base;

	return (all { $_ && $_ > 0 } map { @$_ } @pairs)
	  ? paired_ratio(@pairs)
	  : undef;
}

sub intervals ($base, $test)
{
	my %all =
	  (p99_ms => interval($base, $test, sub ($run) { $run->{p99_ms} }));

	for my $key (qw(context_switches server_cpu_s driver_cpu_s))
	{
		$all{ $key =~ s/_s\z/_us/r } = interval($base, $test,
			sub ($run) { ($run->{$key} // 0) / $run->{transactions} });
	}
	return { %all{ grep { $all{$_} } keys %all } };
}

sub summarize_script ($index, $base, $test)
{
	my @base = map { $_->{scripts}[$index] } @$base;
	my @test = map { $_->{scripts}[$index] } @$test;

	return {
		base => { tps => mean(values_of('tps', @base)), latencies(@base) },
		test => { tps => mean(values_of('tps', @test)), latencies(@test) },
		%{ interval(\@base, \@test, sub ($run) { $run->{tps} }) // {} }
	};
}

# These three return why there can be no verdict, or nothing.
sub running_out ($side, @runs)
{
	my @counted = grep { $_->{writing_share} } @runs;

	# A transaction that is tried again takes another ID, by chance.
	my $most = total('retries', @runs) + total('failed', @runs) ? 1 : 'Inf';
	my $expected =
	  sum0 map { min($most, $_->{writing_share}) * $_->{transactions} }
	  @counted;
	my $xids = total('xids', @counted);

	return if $xids + 3 * sqrt($xids + 1) >= 0.75 * $expected;
	return
	  sprintf
	  'the workload runs out of rows to change (on the %s side, %.0f of 100'
	  . ' measured transactions wrote, and at first %.0f)', $side,
	  map { 100 * $_ / total('transactions', @counted) } $xids, $expected;
}

sub drifting ($side, @runs)
{
	my @drifts = values_of('drift', @runs);
	my $drift = @drifts > 1 && paired_ratio(map { [ 1, $_ ] } @drifts);

	return
	  if !$drift
	  || $drift->{low} < $much_drift && $drift->{high} > 1 / $much_drift;
	return
	  sprintf
	  'the rate of the %s side %s by %.0f%% within a run, as when rows pile up or run out',
	  $side, $drift->{ratio} > 1 ? 'rises' : 'falls',
	  100 * abs($drift->{ratio} - 1);
}

# Losing a share of the CPUs slows a side by 1 / (1 - share) at most.
sub noisiness ($summary)
{
	my @losses = map { [ $_->{steal_share} // 0, $_->{foreign_share} // 0 ] }
	  @$summary{qw(base test)};
	my ($worse) = sort { sum0(@$b) <=> sum0(@$a) } @losses;
	my $lost = sum0 @$worse;
	my $could_explain =
	  verdict($summary) eq 'no clear difference'
	  ? $lost > $much_noise
	  : min($summary->{ratio}, 1 / $summary->{ratio}) > 1 - $lost;

	return unless $could_explain;
	return
	  sprintf
	  '%.1f%% of the CPU time was stolen and %.1f%% went to other programs',
	  map { 100 * $_ } @$worse;
}

sub is_judged ($summary)
{
	return !defined $summary->{doubt};
}

sub summarize (@runs)
{
	my @base = grep { $_->{side} eq 'base' } @runs;
	my @test = grep { $_->{side} eq 'test' } @runs;
	my %summary = (
		%{ interval(\@base, \@test, sub ($run) { $run->{tps} }) },
		base => summarize_side(@base),
		test => summarize_side(@test),
		intervals => intervals(\@base, \@test));
	my ($unsteady) =
	  map { ($_->('base', @base), $_->('test', @test)) } \&running_out,
	  \&drifting;
	my $noisy = noisiness(\%summary);

	$summary{scripts} = [
		map { summarize_script($_, \@base, \@test) }
		  keys @{ $base[0]{scripts} }
	  ]
	  if all { $_->{scripts} } @runs;
	return { %summary,
		  $unsteady ? (verdict => 'too unsteady to judge', doubt => $unsteady)
		: $noisy    ? (verdict => 'too noisy to judge', doubt => $noisy)
		:             (verdict => verdict(\%summary)) };
}

1;
