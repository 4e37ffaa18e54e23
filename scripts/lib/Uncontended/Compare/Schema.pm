package Uncontended::Compare::Schema;

# The shape of results.json, so that a damaged file is refused by its field.
#
# A hash gives its fields, with "?" after the optional ones and "*" for any
# name.  An array gives its elements.  A string names a kind of value, or lists
# the words allowed.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util   qw(any);
use Scalar::Util qw(looks_like_number);

our @EXPORT_OK = qw(fault_in_results fault_in_entry);

my %kinds = (
	'text' => sub ($) { 1 },
	'a number' =>
	  sub ($value) { looks_like_number($value) && $value * 0 == 0 },
	'a number above 0' => sub ($value) {
		looks_like_number($value) && $value * 0 == 0 && $value > 0;
	},
	'a whole number above 0' => sub ($value) { $value =~ /\A[1-9]\d*\z/a });
my ($number, $positive, $count) =
  ('a number', 'a number above 0', 'a whole number above 0');

sub optional ($kind, @names)
{
	return map { ("$_?" => $kind) } @names;
}

my $texts = { '*' => 'text' };
my %latencies = optional($number, qw(p50_ms p99_ms));
my %interval = map { $_ => $number } qw(ratio low high);
my %script = (name => 'text', optional('text', qw(script builtin file)));
my $side = +{ optional('text', qw(prefix conninfo)), settings => $texts };
my $workload = +{
	%script,
	protocol => 'simple|extended|prepared',
	optional('text', qw(setup setup_file reset reset_file before)),
	optional(
		$number, qw(rate latency_limit max_tries jobs flush_delay revision)),
	optional($texts, qw(defines settings)),
	'mix?' => [ +{ %script, weight => $number } ],
	'beside?' => [ +{ %script, sessions => $count } ],
	'setups?' => [ { name => 'text', optional('text', qw(file text)) } ],
};
my $run = {
	side => 'base|test',
	round => $count,
	transactions => $positive,
	tps => $positive,
	wal_bytes => $number,
	%latencies,
	optional(
		$number,
		qw(server_cpu_s driver_cpu_s context_switches capacity_s steal_s foreign_s
		  xids writing_share failed retried retries skipped late)),
	'drift?' => $positive,
	'scripts?' => [ { tps => $number, %latencies } ],
};
my %sides = map { $_ => { tps => $number, '*' => $number } } qw(base test);
my %facts = (
	'size?' => {
		optional($number, qw(expected lead_in_s wal_bytes writing_share)),
		optional($positive, qw(seconds share)),
		optional($count, qw(each turns)),
		'warm_up_s?' => { base => $number, test => $number },
	},
	'waits?' => { '*' => { '*' => $number } },
	'notes?' => ['text'],
	'wal?' => {
		on => 'text',
		'delay_ms?' => $number,
		flush_ms => { '*' => $number }
	});
my $results = {
	plan => {
		vary => 'server|pgbench|both|sysbench',
		'sessions?' => 'warm|cold',
		rounds => $count,
		time => $positive,
		scale => $count,
		base => $side,
		test => $side,
		workloads => [$workload],
		'added_rounds?' => [$count],
		optional(
			'text', qw(client data_dir wal_dir from config dbname username)),
	},
	started => 'text',
	machine => { cpus => $number, cpu => 'text', kernel => 'text' },
	sides => { map { $_ => { version => 'text' } } qw(base test) },
	cells => [
		{
			workload => 'text',
			'revision?' => $number,
			settings => $texts,
			clients => $count,
			runs => [$run],
			%facts,
			'summary?' => {
				%interval, %sides,
				verdict => 'text',
				'doubt?' => 'text',
				'intervals?' => { '*' => \%interval },
				'scripts?' =>
				  [ +{ %sides, optional($number, keys %interval) } ],
			},
		}
	],
};

sub hash_fault ($shape, $hash, $where)
{
	my %shapes = (
		$shape->{'*'} ? (map { $_ => $shape->{'*'} } keys %$hash) : (),
		map    { s/\?\z//r => $shape->{$_} }
		  grep { $_ ne '*' && (!/(.*)\?\z/ || defined $hash->{$1}) }
		  keys %$shape);

	return map { fault($shapes{$_}, $hash->{$_}, $where ? "$where.$_" : $_) }
	  sort keys %shapes;
}

sub fault ($shape, $value, $where)
{
	return "$where is missing" unless defined $value;
	if (ref $shape eq 'HASH')
	{
		return ref $value eq 'HASH'
		  ? hash_fault($shape, $value, $where)
		  : "$where is not an object";
	}
	if (ref $shape eq 'ARRAY')
	{
		return "$where is not a list" if ref $value ne 'ARRAY';
		return map { fault($shape->[0], $value->[$_], "$where\[$_]") }
		  keys @$value;
	}
	return
	  if !ref $value
	  && (
		  $kinds{$shape}
		? $kinds{$shape}->($value)
		: $value =~ /\A(?:$shape)\z/);
	return "$where is not " . $shape =~ s/\|/ or /gr;
}

sub cell_fault ($plan, $cell, $where)
{
	my @runs = @{ $cell->{runs} };
	my @needed =
	  ($plan->{sessions} // 'cold') eq 'warm'
	  ? qw(seconds turns share lead_in_s warm_up_s wal_bytes writing_share)
	  : $cell->{size} && $cell->{size}{each} ? ()
	  :                                        'seconds';

	return "$where.workload is not in plan.workloads" unless any
	{
		$_->{name} eq $cell->{workload}
		  && ($_->{revision} // 0) ==
		  ($cell->{revision} // 0)
	} @{ $plan->{workloads} };
	return "$where.runs has more rounds than plan.rounds"
	  if @runs > 2 * $plan->{rounds};
	return "$where.runs[$_] is not the other side of the run before it"
	  for grep { $_ % 2 && $runs[$_]{side} eq $runs[ $_ - 1 ]{side} }
	  keys @runs;
	return map { "$where.size.$_ is missing" }
	  grep { @runs && !defined +($cell->{size} // {})->{$_} } @needed;
}

sub plan_fault ($plan)
{
	my @workloads = @{ $plan->{workloads} };

	return $plan->{rounds} < 2 ? 'plan.rounds is below 2' : (),
	  ( map    { "plan.$_.prefix is missing" }
		  grep { !$plan->{$_}{prefix} && !$plan->{$_}{conninfo} }
		  qw(base test)),
	  map { "plan.workloads[$_].script is missing" }
	  grep {
		!any { defined }
		  @{ $workloads[$_] }{qw(script builtin mix)}
	  } keys @workloads;
}

# Each returns what is wrong, or undef.
sub fault_in_results ($data)
{
	my @faults = fault($results, $data, '');

	return $faults[0] if @faults;
	@faults = (
		plan_fault($data->{plan}),
		map { cell_fault($data->{plan}, $data->{cells}[$_], "cells[$_]") }
		  keys @{ $data->{cells} });
	return $faults[0];
}

sub fault_in_entry ($entry)
{
	my ($fault) = fault({ cell => $number, facts => \%facts, runs => [$run] },
		$entry, 'entry');

	return $fault;
}

1;
