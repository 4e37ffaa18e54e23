package Uncontended::Compare::Report::Method;

# How a comparison was made, in lines that every report carries.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(any sum0 uniq);
use Uncontended::Compare::Report::Words
  qw(cell_label finished_cells settings_text);

our @EXPORT_OK = qw(method_lines);

my %driver = (
	server => 'one pgbench drives both servers',
	pgbench => "each side's pgbench drives the base server",
	both => "each side's pgbench drives its own server",
	sysbench => 'pgbench (base) and sysbench (test) drive the base server');

sub workload_notes ($workload)
{
	my %defines = %{ $workload->{defines} // {} };
	my @flags =
	  ((map { "-D $_=$defines{$_}" } sort keys %defines), $workload->limits);

	return (
		@flags ? "pgbench: @flags" : (),
		(   map {
				"sessions open beside the clients: $_->{sessions} of $_->{name}"
			} $workload->beside),
		$workload->{flush_delay}
		? "simulated: each WAL flush is made to take $workload->{flush_delay} ms"
		: (),
		$workload->{revision}
		? 'its files were changed before this cell was run'
		: ());
}

# Each note once, with the workloads or cells that it is about unless it is
# about all.
sub notes ($results)
{
	my @cells = grep { @{ $_->{runs} } } $results->cells;
	my (%cells_of, @notes);

	for my $cell (@cells)
	{
		for my $note (workload_notes($results->workload($cell)),
			@{ $cell->{notes} // [] })
		{
			push @notes, $note;
			push @{ $cells_of{$note} }, $cell;
		}
	}
	return map {
		my @about = @{ $cells_of{$_} };
		my %names = map { $_->{workload} => 1 } @about;
		my $is_whole = @about == grep { $names{ $_->{workload} } } @cells;

		@about == @cells ? $_ : "$_ ("
		  . join('; ',
			uniq map { $is_whole ? $_->{workload} : cell_label($_) } @about)
		  . ')'
	} uniq @notes;
}

sub method_lines ($results)
{
	my ($plan, $machine) = ($results->plan, $results->machine);
	my @places = uniq grep { defined }
	  map { $_->{wal} ? $_->{wal}{on} : $machine->{wal_on} }
	  finished_cells($results);
	my $is_close = any
	{
		$_->{verdict} eq 'no clear difference'
		  && ($_->{low} > 1 || $_->{high} < 1)
	} map { $_->{summary} } finished_cells($results);
	my $added = sum0 @{ $plan->{added_rounds} // [] };

	return (
		(   map {
				"$_: " . join '; ', $results->side($_)->{version},
				  (grep { /guided/ } $results->side($_)->{optimisation}
					  // ()), settings_text($plan->{$_}{settings})
				  || ()
			} qw(base test)),
		join(
			', ',
			"machine: $machine->{cpus} CPUs ($machine->{cpu})",
			$machine->{kernel},
			$machine->{data_on} ? "data on $machine->{data_on}" : (),
			@places             ? 'WAL on ' . join ' or ',
			@places : ()),
		"method: $driver{ $plan->{vary} }; $plan->{rounds} interleaved pairs of runs on"
		  . " $plan->{sessions} sessions, of about $plan->{time} s each. The ratio is test over base, as a"
		  . ' geometric mean with its 95% interval.',
		$is_close
		? 'verdicts: each needs 99% confidence, so a 95% interval can miss 1 without one'
		: (),
		$added
		? "rounds added: $added of the $plan->{rounds} were added with --resume, after a look at"
		  . ' the results, which makes a verdict by chance more likely'
		: (),
		$plan->{from} ? "data: each side ran a private copy of $plan->{from}"
		: (),
		$plan->{config} ? "settings: from $plan->{config}" : (),
		notes($results));
}

1;
