package Uncontended::Compare::Stats;

# The statistics behind a verdict.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(sum);
use POSIX      qw(ceil);

our @EXPORT_OK =
  qw(mean geometric_mean percentile t_critical paired_ratio verdict);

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
# its 95% interval, as { ratio, low, high }.
sub paired_ratio (@pairs)
{
	my @logs = map { log($_->[1] / $_->[0]) } @pairs;
	my $mean = mean(@logs);
	my $variance = sum(map { ($_ - $mean)**2 } @logs) / $#logs;
	my $margin = t_critical($#logs) * sqrt($variance / @logs);

	return {
		ratio => exp $mean,
		low => exp($mean - $margin),
		high => exp($mean + $margin),
	};
}

sub verdict ($ratio)
{
	return
		$ratio->{low} > 1  ? 'faster'
	  : $ratio->{high} < 1 ? 'slower'
	  :                      'no clear difference';
}

1;
