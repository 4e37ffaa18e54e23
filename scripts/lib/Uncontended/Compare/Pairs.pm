package Uncontended::Compare::Pairs;

# The engine of every benchmark: it pairs the runs and gives the intervals.
#
# A round runs each side once, and the order turns round from one to the next,
# so that a machine's drift falls on all sides alike.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                  qw(pairkeys);
use Uncontended::Compare::Stats qw(geometric_mean paired_ratio);

our @EXPORT_OK = qw(in_turn each_round interleave compare_values);

# The sides in the order of this round or turn, counted from 1.
sub in_turn ($number, @sides)
{
	return $number % 2 ? @sides : reverse @sides;
}

# Call $play with each round's number and the sides in its order.
sub each_round ($first, $last, $sides, $play)
{
	$play->($_, in_turn($_, @$sides)) for $first .. $last;
	return;
}

# From name => function pairs, each side's results by its name.
sub interleave ($rounds, @sides)
{
	my (%run, %results) = @sides;

	each_round(
		1, $rounds,
		[ pairkeys @sides ],
		sub ($, @order) { push @{ $results{$_} }, $run{$_}->() for @order });
	return \%results;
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
