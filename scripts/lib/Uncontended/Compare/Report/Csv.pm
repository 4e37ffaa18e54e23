package Uncontended::Compare::Report::Csv;

# Results as CSV: one row for each finished cell.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Compare::Report::Table
  qw(finished_cells settings_text top_waits);

our @EXPORT_OK = qw(csv_report);

my @measures = qw(tps p50_ms p99_ms server_cpu_us driver_cpu_us wal_mb_per_s);

# A leading apostrophe keeps a spreadsheet from running text as a formula.
sub text_field ($text)
{
	return '"' . ($text =~ s/\A(?=[=+\-@\t\r])/'/r =~ s/"/""/gr) . '"';
}

sub number_field ($number)
{
	return defined $number ? sprintf '%.8g', $number : '';
}

sub side_fields ($cell, $side)
{
	return (map { number_field($_) } @{ $cell->{summary}{$side} }{@measures}),
	  text_field(join ' ',
		map { sprintf '%s=%.2f', @$_ } top_waits($cell, $side));
}

sub cell_fields ($cell)
{
	return text_field($cell->{workload}),
	  text_field(settings_text($cell->{settings})), $cell->{clients},
	  (map { number_field($_) } @{ $cell->{summary} }{qw(ratio low high)}),
	  text_field($cell->{summary}{verdict}),
	  side_fields($cell, 'base'), side_fields($cell, 'test');
}

sub csv_report ($results)
{
	my @header = (
		qw(workload settings clients ratio low high verdict),
		(map { "base_$_" } @measures, 'waits'),
		(map { "test_$_" } @measures, 'waits'));

	return join '', map { join(',', @$_) . "\r\n" } \@header,
	  map { [ cell_fields($_) ] } finished_cells($results);
}

1;
