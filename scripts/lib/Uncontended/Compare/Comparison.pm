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
use Uncontended::Compare::Report::Table qw(cell_label text_report);
use Uncontended::Compare::Results;
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(write_file);
use Uncontended::Sys::Options qw(number);

our @EXPORT_OK = qw(run_comparison);

sub open_results ($options)
{
	if (defined $options->{resume})
	{
		my ($other) =
		  grep { !/\A(?:resume|fail-below)\z/ } sort keys %$options;

		fail(
			"--$other cannot be changed on --resume",
			'Leave it out, or start a new comparison.') if $other;
		return Uncontended::Compare::Results->load($options->{resume});
	}
	return Uncontended::Compare::Results->create(
		$options->{out}
		  // strftime('pgbench-compare-%Y%m%d-%H%M%S', localtime),
		make_plan($options));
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
	write_reports($results) if $results->has_begun;
	if (!$finished)
	{
		$error .=
		  'The runs so far are saved; to go on, use --resume '
		  . $results->dir . "\n"
		  if $results->has_begun;
		die $error;
	}
	print text_report($results, 0);
	say "\nLatencies, CPU, waits and charts are in ", $results->dir;

	my @below = grep { $_->{summary}{high} < $floor } $results->cells;
	say "Clearly below $floor: ", cell_label($_) for @below;
	return @below ? 1 : 0;
}

1;
