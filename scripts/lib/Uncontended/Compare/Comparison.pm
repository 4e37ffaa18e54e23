package Uncontended::Compare::Comparison;

# One comparison, from its options to its reports.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use POSIX                               qw(strftime);
use Uncontended::Compare::Measure       qw(measure);
use Uncontended::Compare::Plan          qw(make_plan);
use Uncontended::Compare::Report::Csv   qw(csv_report);
use Uncontended::Compare::Report::Html  qw(html_report);
use Uncontended::Compare::Report::Table qw(text_report);
use Uncontended::Compare::Report::Words qw(cell_label);
use Uncontended::Compare::Results;
use Uncontended::Compare::Summary qw(is_judged);
use Uncontended::Sys::Command     qw(fail);
use Uncontended::Sys::Files       qw(write_file);
use Uncontended::Sys::Options     qw(number path);

our @EXPORT_OK = qw(run_comparison);

sub open_results ($options)
{
	return Uncontended::Compare::Results->create(
		path(
			'out',
			$options->{out}
			  // strftime('pgbench-compare-%Y%m%d-%H%M%S', localtime)),
		make_plan($options)) unless defined $options->{resume};

	my ($other) =
	  grep { !/\A(?:resume|rounds|fail-below)\z/ } sort keys %$options;

	fail(
		"--$other cannot be changed on --resume",
		'Leave it out, or start a new comparison.') if $other;
	my $results = Uncontended::Compare::Results->resume(
		path('resume', $options->{resume}));

	$results->add_rounds(number('rounds', $options->{rounds}, 1, 1))
	  if defined $options->{rounds};
	return $results;
}

sub write_reports ($results)
{
	my $dir = $results->dir;

	write_file("$dir/results.txt", text_report($results));
	write_file("$dir/results.csv", csv_report($results));
	write_file("$dir/report.html", html_report($results));
	return;
}

# Measure and report.  Returns the exit status.
sub run_comparison ($options)
{
	my $floor = number('fail-below', $options->{'fail-below'} // 0, 0);
	my $results = open_results($options);
	my $finished = eval { measure($results); 1 };
	my $error = $@;

	print "\n";
	die $error if !$finished && !$results->is_open;
	$results->save unless $finished;
	write_reports($results);
	die $error, 'The runs so far are saved; to go on, use --resume ',
	  $results->dir, "\n"
	  unless $finished;

	print text_report($results, 0);
	say "\nLatencies, CPU, waits and charts are in ", $results->dir;

	my @below =
	  grep { is_judged($_->{summary}) && $_->{summary}{high} < $floor }
	  $results->cells;
	say "Clearly below $floor: ", cell_label($_) for @below;
	return @below ? 1 : 0;
}

1;
