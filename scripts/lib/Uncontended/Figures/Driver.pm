package Uncontended::Figures::Driver;

# What pgbench itself costs: what is run for each, and how often.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(pairkeys);
use Uncontended::Figures::DriverBench;
use Uncontended::Figures::Rows  qw(print_rows row_of);
use Uncontended::Figures::Sides qw(paired);
use Uncontended::Sys::Command   qw(fail);

our @EXPORT_OK = qw(driver_sections driver_rows);

my @select = qw(--select-only --protocol=prepared);

sub pipeline ($bench)
{
	return '--protocol=prepared',
	  $bench->script('pipeline',
		"\\startpipeline\n" . "SELECT 1;\n" x 100 . "\\endpipeline\n");
}

# Options that share out a number of transactions
sub size ($clients, $transactions)
{
	return "--client=$clients",
	  '--transactions=' . int($transactions / $clients);
}

# The rows for these figures of two drivers, from a method of the bench.
sub paired_rows ($bench, $label, $how, @options)
{
	my %how = (method => 'timed', sides => [qw(stock patched)], %$how);
	my ($method, @sides) = ($how{method}, @{ $how{sides} });
	my @runs =
	  paired($how{rounds}, sub ($side) { $bench->$method($side, @options) },
		@sides);

	return row_of("$label: CPU us", 'cpu_us', @runs),
	  $method eq 'timed' ? row_of("$label: tps", 'tps', @runs) : ();
}

# Rows of counts, which one run of each build gives
sub counts ($bench, $method, $label, @options)
{
	my @sides = map { [ $bench->$method($_, @options) ] } qw(stock patched);

	return
	  map { row_of("$label: $_", $_, @sides) } sort keys %{ $sides[0][0] };
}

sub reads ($bench)
{
	my $rows = sub (@args) { counts($bench, 'system_calls', @args) };

	return $rows->('1 client', @select, size(1, 3000)),
	  $rows->('32 clients', @select, size(32, 16_000)),
	  $rows->('pipeline', pipeline($bench), size(1, 500));
}

sub instructions ($bench)
{
	return
	  map { counts($bench, 'instructions', $_, '--random-seed=1', "-M$_") }
	  qw(simple prepared);
}

sub rate ($bench)
{
	my $how = { method => 'settled', rounds => 3 };
	my @paced = (@select, '--rate=5000');

	return map {
		paired_rows(
			$bench, "-R 5000 -c $_",
			$how, 10_000 / $_,
			@paced, "-c$_")
	} 8, 1000;
}

sub waiting ($bench)
{
	my $how =
	  { method => 'settled', rounds => 3, sides => [qw(portable patched)] };
	my $script =
	  $bench->script('waiting', "SELECT pg_sleep(0.1 + random() / 5);\n");

	return paired_rows($bench,
		'1000 clients in pg_sleep, portable loop and epoll',
		$how, 10, qw(--protocol=prepared --client=1000), $script);
}

sub busy ($bench, $rounds, $transactions, @clients)
{
	return map {
		paired_rows($bench, "-c $_", { rounds => $rounds },
			@select, size($_, $transactions))
	} @clients;
}

sub few_clients ($bench)
{
	return busy($bench, 8, 8000, 1, 2, 8),
	  paired_rows($bench, 'pipeline', { rounds => 8 },
		pipeline($bench), size(1, 600));
}

sub beside_sysbench ($bench)
{
	my $how = { rounds => 4, sides => [qw(sysbench patched)] };

	return map {
		paired_rows($bench, "sysbench and patched, -c $_",
			$how, @select, "--client=$_", '--time=1')
	} 1, 32;
}

my @sections = (
	reads => \&reads,
	instructions => \&instructions,
	rate => \&rate,
	waiting => \&waiting,
	few => \&few_clients,
	some => sub ($bench) { busy($bench, 8, 16_000, 32) },
	many => sub ($bench) { busy($bench, 4, 32_000, 256, 1000) },
	sysbench => \&beside_sysbench);

sub driver_sections () { return pairkeys @sections }

# Measure these sections, or all.  $arguments are Uncontended::Figures::DriverBench's.
sub driver_rows ($arguments, @names)
{
	my %measure = @sections;

	fail("there is no section \"$_\"", 'See --help.')
	  for grep { !$measure{$_} } @names;

	my $bench = Uncontended::Figures::DriverBench->new(%$arguments);
	return
	  map { print_rows($_, $measure{$_}->($bench)) }
	  @names ? @names : driver_sections();
}

1;
