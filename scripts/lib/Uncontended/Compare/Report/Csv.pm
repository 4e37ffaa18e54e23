package Uncontended::Compare::Report::Csv;

# Results as CSV: one row for each finished cell.  Programs read it, so a new
# column goes at the end.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(pairkeys pairvalues);
use Uncontended::Compare::Report::Words
  qw(finished_cells settings_text top_waits);

our @EXPORT_OK = qw(csv_report);

my @measures = qw(tps p50_ms p99_ms server_cpu_us driver_cpu_us wal_mb_per_s);
my @counts =
  qw(context_switches steal_share foreign_share retried retries failed skipped late);
my @intervals = qw(p99_ms server_cpu_us driver_cpu_us);

# A leading apostrophe keeps a spreadsheet from running text as a formula.
sub text_field ($text)
{
	return '"' . ($text =~ s/\A(?=[=+\-@\t\r])/'/r =~ s/"/""/gr) . '"';
}

sub number_field ($number)
{
	return defined $number ? sprintf '%.8g', $number : '';
}

# These return the names and the values of columns, in turn.
sub numbers ($prefix, $hash, @keys)
{
	return map { ("$prefix$_" => number_field(($hash // {})->{$_})) } @keys;
}

sub side_columns ($cell, $side)
{
	return numbers("${side}_", $cell->{summary}{$side}, @measures),
	  "${side}_waits" => text_field(join ' ',
		map { sprintf '%s=%.2f', @$_ } top_waits($cell, $side));
}

sub columns ($cell)
{
	my ($summary, $wal) = map { $cell->{$_} // {} } qw(summary wal);
	my ($flush, $intervals) = map { $_ // {} } $wal->{flush_ms},
	  $summary->{intervals};

	return (
		workload => text_field($cell->{workload} // ''),
		settings => text_field(settings_text($cell->{settings} // {})),
		clients => $cell->{clients},
		numbers('', $summary, qw(ratio low high)),
		verdict => text_field($summary->{verdict} // ''),
		(map { side_columns($cell, $_) } qw(base test)),
		doubt => text_field($summary->{doubt} // ''),
		wal_on => text_field($wal->{on} // ''),
		simulated_flush_ms => number_field($wal->{delay_ms}),
		(   map { ("${_}_flush_ms" => number_field($flush->{$_})) }
			  qw(base test)),
		(   map { numbers("${_}_", $intervals->{$_}, qw(ratio low high)) }
			  @intervals),
		map { numbers("${_}_", $summary->{$_}, @counts) } qw(base test));
}

sub csv_report ($results)
{
	return join '', map { join(',', @$_) . "\r\n" } [ pairkeys columns({}) ],
	  map { [ pairvalues columns($_) ] } finished_cells($results);
}

1;
