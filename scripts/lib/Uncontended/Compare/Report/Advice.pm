package Uncontended::Compare::Report::Advice;

# What would help with a side's largest wait, by pg_contention's rules.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename          qw(dirname);
use List::Util              qw(any first reduce);
use Uncontended::Sys::Files qw(decode_bytes read_file);

our @EXPORT_OK = qw(advice);

# An installation has a copy of the extension's file.
my $scripts = dirname(__FILE__) . '/../../../..';
my $rules_file = first { -e } "$scripts/advice.json",
  "$scripts/../contrib/pg_contention/advice.json";

# What is left to do on a server, and the patch and setting that it names.  Of
# one that was already running we know no list of patches.
sub left_to_do ($rule, $server, %settings)
{
	my ($patch, $switch, $setting) = @$rule{qw(patch switch setting)};
	my @patches = @{ $server->{patches} // [] };

	return ($rule->{remedy}, undef, $setting) unless $patch;
	return ("$rule->{gain} $rule->{remedy}", $patch, $setting)
	  unless @patches
	  ? any { $_ eq "$patch.patch" } @patches
	  : ($server->{version} // '') =~ /pg-uncontended/;
	return (
		"Its patch for that is off: set $switch = $rule->{switch_on}. $rule->{remedy}",
		undef,
		$switch
	) if $switch && ($settings{$switch} // '') =~ /\A(?:off|false|no|0)\z/i;
	return ($rule->{remedy}, undef, $setting);
}

# A sentence or two, or nothing if no rule has a twentieth of the busy time.
sub advice ($results, $cell, $side)
{
	state $rules = decode_bytes(read_file($rules_file));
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

	my ($rule, $server) = ($rules->[$top], $results->{sides}{$side});
	my ($advice, $patch, $setting) =
	  left_to_do($rule, $server, map { %{ $_->{settings} // {} } } $server,
		$cell, $results->{plan}{$side});
	my @names =
	  ($patch ? "patch $patch" : (), $setting ? "setting $setting" : ());

	return sprintf '%s waits %.0f%% for %s. %s%s', $side, 100 * $share{$top},
	  $rule->{waits_for}, $advice,
	  @names ? ' (' . join(', ', @names) . ')' : '';
}

1;
