package Differential::Dice;

# Random choices.  srand() makes them repeatable.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(pairs);

our @EXPORT_OK = qw(pick weighted between one_in);

sub pick    (@choices)    { return $choices[ rand @choices ]; }
sub between ($low, $high) { return $low + int rand($high - $low + 1); }
sub one_in  ($n)          { return rand($n) < 1; }

# From a list of choices, each followed by its weight.
sub weighted (@list)
{
	return pick(map { ($_->[0]) x $_->[1] } pairs @list);
}

1;
