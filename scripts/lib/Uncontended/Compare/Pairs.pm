package Uncontended::Compare::Pairs;

# The engine of every benchmark: it pairs the runs and does their statistics.
#
# A round runs each side once, and the order turns round from one to the next,
# so that a machine's drift falls on all sides alike.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(sum);
use POSIX      qw(ceil);

our @EXPORT_OK = qw(in_turn compare_values mean
  geometric_mean percentile latency_percentiles t_critical paired_ratio verdict);

# The sides in the order of this round or turn, counted from 1.
sub in_turn ($number, @sides)
{
	return $number % 2 ? @sides : reverse @sides;
}

sub mean (@values)
{
	return sum(@values) / @values;
}

sub geometric_mean (@values)
{
	return exp mean(map { log } @values);
}

# By nearest rank.
sub percentile ($percent, @values)
{
	my @sorted = sort { $a <=> $b } @values;

	return $sorted[ ceil(@sorted * $percent / 100) - 1 ];
}

# The p50_ms and p99_ms of these scripts' { latencies }, if they have any.
sub latency_percentiles (@scripts)
{
	my @sorted = sort { $a <=> $b } map { @{ $_->{latencies} } } @scripts
	  or return;

	return map { ("p${_}_ms" => percentile($_, @sorted)) } 50, 99;
}

# P(|T| < t) for Student's distribution, by its finite series in the angle
# atan(t / sqrt(df)).
sub t_coverage ($t, $df)
{
	my $angle = atan2 $t, sqrt $df;
	my $odd = $df % 2;
	my ($term, $sum) = ($odd ? cos $angle : 1, 0);

	for (my $power = $odd; $power <= $df - 2; $power += 2)
	{
		$sum  += $term;
		$term *= cos($angle)**2 * ($power + 1) / ($power + 2);
	}
	return $odd
	  ? ($angle + sin($angle) * $sum) / atan2(1, 0)
	  : sin($angle) * $sum;
}

# The multiple of the standard error that gives a 95% interval.
sub t_critical ($df)
{
	my ($low, $high) = (0, 100);

	for (1 .. 50)
	{
		my $middle = ($low + $high) / 2;
		(t_coverage($middle, $df) < 0.95 ? $low : $high) = $middle;
	}
	return $low;
}

# From two or more [base, test] pairs: the geometric mean of test / base and
# its 95% interval, as { ratio, low, high }, and the { p_value }, which is the
# chance that equal sides would seem to differ by as much.
sub paired_ratio (@pairs)
{
	my @logs = map { log($_->[1] / $_->[0]) } @pairs;
	my $mean = mean(@logs);
	my $variance = sum(map { ($_ - $mean)**2 } @logs) / $#logs;
	my $error = sqrt($variance / @logs) || 1e-12;
	my $margin = t_critical($#logs) * $error;

	return {
		ratio => exp $mean,
		low => exp($mean - $margin),
		high => exp($mean + $margin),
		p_value => 1 - t_coverage(abs($mean) / $error, $#logs),
	};
}

# One 95% interval in twenty misses the truth, and a comparison has many cells.
# So a verdict needs more: it must hold with a confidence of 99%.
sub verdict ($ratio)
{
	return 'no clear difference' if $ratio->{p_value} >= 0.01;
	return $ratio->{ratio} > 1 ? 'faster' : 'slower';
}

# From each side's values, round by round: { base, test, ratio, low, high }.
# A count, which is taken once, has no interval, and a zero has no ratio.
sub compare_values ($base, $test)
{
	my %first = (base => $base->[0], test => $test->[0]);

	return \%first if grep { !$_ || $_ < 0 } @$base, @$test;
	return { %first, ratio => $test->[0] / $base->[0] } if @$base == 1;
	return {
		base => geometric_mean(@$base),
		test => geometric_mean(@$test),
		%{ paired_ratio(map { [ $base->[$_], $test->[$_] ] } keys @$base) }
	};
}

1;
