package Uncontended::Compare::Damage;

# Checks on saved results, so that a damaged file is refused by its field.
# Each dies with the field's path and what is wrong with it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Scalar::Util qw(looks_like_number);

our @EXPORT_OK = qw(check_results check_runs);

my %tests = (
	'an object' => sub ($value) { ref $value eq 'HASH' },
	'a list' => sub ($value) { ref $value eq 'ARRAY' },
	'text' => sub ($value) { !ref $value },
	'a number' =>
	  sub ($value) { looks_like_number($value) && $value * 0 == 0 },
	'a number above 0' => sub ($value) {
		looks_like_number($value) && $value > 0 && $value * 0 == 0;
	},
	'a whole number above 0' => sub ($value) { $value =~ /\A[1-9]\d*\z/a });

# These fields of the object at this path must be of this kind.
sub expect ($path, $object, $kind, @names)
{
	die $path =~ s/\.\z//r . " is not an object\n" if ref $object ne 'HASH';
	for my $name (@names)
	{
		my $value = $object->{$name} // die "$path$name is missing\n";

		die "$path$name is not $kind\n" unless $tests{$kind}->($value);
	}
	return;
}

sub check_plan ($plan)
{
	expect('plan.', $plan, 'a whole number above 0', qw(rounds scale));
	expect('plan.', $plan, 'a number above 0', 'time');
	expect('plan.', $plan, 'a list', 'workloads');
	die "plan.rounds is below 2\n" if $plan->{rounds} < 2;
	die "plan.vary is not server, pgbench, both or sysbench\n"
	  if ($plan->{vary} // '') !~ /\A(?:server|pgbench|both|sysbench)\z/;
	for my $side (qw(base test))
	{
		expect("plan.$side.", $plan->{$side}, 'an object', 'settings');
		expect("plan.$side.", $plan->{$side}, 'text', 'prefix')
		  unless $plan->{$side}{conninfo};
	}
	for my $index (keys @{ $plan->{workloads} })
	{
		my $workload = $plan->{workloads}[$index];
		my @at = ("plan.workloads[$index].", $workload);

		expect(@at, 'text', qw(name protocol));
		expect(@at, 'a list', grep { $workload->{$_} } qw(mix beside setups));
		expect(@at, 'text', 'script')
		  unless $workload->{builtin} || $workload->{mix};
	}
	return;
}

# Of a cell, or of a line of the journal.
sub check_runs ($path, $owner)
{
	expect($path, $owner, 'a list', 'runs');
	for my $index (keys @{ $owner->{runs} })
	{
		my $run = $owner->{runs}[$index];
		my @at = ("${path}runs[$index].", $run);
		my $before = $index % 2 ? $owner->{runs}[ $index - 1 ]{side} : '';

		expect(@at, 'a number above 0', qw(round tps transactions));
		expect(@at, 'a number', 'wal_bytes',
			grep { !/\A(?:side|scripts)\z/ && defined $run->{$_} }
			  keys %$run);
		die "${path}runs[$index] is not the missing side of its round\n"
		  if ($run->{side} // '') !~ /\A(?:base|test)\z/
		  || $run->{side} eq $before;
	}
	return;
}

sub check_cell ($path, $cell, $plan)
{
	expect($path, $cell, 'text', 'workload');
	expect($path, $cell, 'a whole number above 0', 'clients');
	expect($path, $cell, 'an object', 'settings',
		grep { $cell->{$_} } qw(size waits wal));
	check_runs($path, $cell);
	die "${path}runs has more rounds than plan.rounds\n"
	  if @{ $cell->{runs} } > 2 * $plan->{rounds};
	expect("${path}size.", $cell->{size}, 'a number',
		qw(seconds turns share lead_in_s wal_bytes writing_share))
	  if $cell->{size} && $cell->{size}{turns};

	my $summary = $cell->{summary} // return;

	expect("${path}summary.", $summary, 'a number', qw(ratio low high));
	expect("${path}summary.", $summary, 'text', 'verdict');
	expect("${path}summary.$_.", $summary->{$_}, 'a number', 'tps')
	  for qw(base test);
	return;
}

sub check_results ($data)
{
	expect('', $data, 'an object', qw(plan machine sides));
	expect('', $data, 'a list', 'cells');
	expect('machine.', $data->{machine}, 'text', qw(cpus cpu kernel));
	expect("sides.$_.", $data->{sides}{$_}, 'text', 'version')
	  for qw(base test);
	check_plan($data->{plan});
	check_cell("cells[$_].", $data->{cells}[$_], $data->{plan})
	  for keys @{ $data->{cells} };
	return;
}

1;
