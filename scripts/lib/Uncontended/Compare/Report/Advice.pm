package Uncontended::Compare::Report::Advice;

# What would help with a side's largest wait, by pg_contention's rules.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename          qw(dirname);
use List::Util              qw(first reduce);
use Uncontended::Sys::Files qw(read_file);

our @EXPORT_OK = qw(advice);

my $scripts = dirname(__FILE__) . '/../../../..';

# The rows of the extension's view: an installation has a copy of its script.
sub rules ()
{
	my $file =
	  -e "$scripts/advice.sql"
	  ? "$scripts/advice.sql"
	  : "$scripts/../contrib/pg_contention/pg_contention--1.0--1.1.sql";
	my $value = qr/'(?:[^']|'')*'|NULL/;

	return map {
		my %rule;
		@rule{qw(pattern waits_for patch setting advice)} =
		  map { /\A'(.*)'\z/s ? "$1" =~ s/''/'/gr : undef } /($value)/g;
		\%rule;
	} read_file($file) =~ /\(\d+((?:,\s*(?:$value)){5})\)/g;
}

# A sentence or two, or nothing if no rule has a twentieth of the busy time.
sub advice ($cell, $side)
{
	state $rules = [ rules() ];
	my $waits = $cell->{waits}{$side} // {};
	my %share;

	for my $event (grep { $_ ne 'CPU' } keys %$waits)
	{
		$share{
			first { $event =~ /\A(?:$rules->[$_]{pattern})\z/ }
			  keys @$rules
		} += $waits->{$event};
	}
	my $top = reduce { $share{$b} > $share{$a} ? $b : $a } sort keys %share;
	return if !defined $top || $share{$top} < 0.05;

	my $rule = $rules->[$top];
	my @names = map { $rule->{$_} ? "$_ $rule->{$_}" : () } qw(patch setting);

	return sprintf '%s waits %.0f%% for %s. %s%s', $side, 100 * $share{$top},
	  @$rule{qw(waits_for advice)},
	  @names ? ' (' . join(', ', @names) . ')' : '';
}

1;
