package Uncontended::Compare::Report::Table;

# Results as plain text that fits a mailing list, and the wording that the
# other reports share.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(max);
use POSIX      ();
use Text::Wrap ();

our @EXPORT_OK = qw(aligned figure settings_text cell_label ratio_text
  top_waits method_lines finished_cells text_report);

# Three significant digits or more, without an exponent.
sub figure ($number)
{
	return '-' unless defined $number;
	return '0' if $number < 0.0005;
	return sprintf '%.*f', max(0, 2 - POSIX::floor(log($number) / log 10)),
	  $number;
}

sub settings_text ($settings)
{
	return join ' ', map { "$_=$settings->{$_}" } sort keys %$settings;
}

sub cell_label ($cell)
{
	return join ', ', $cell->{workload},
	  settings_text($cell->{settings}) || (),
	  "$cell->{clients} client" . ($cell->{clients} == 1 ? '' : 's');
}

sub ratio_text ($summary)
{
	return sprintf '%.2f (%.2f-%.2f) %s',
	  @$summary{qw(ratio low high verdict)};
}

# The largest shares, as [event, share] pairs.
sub top_waits ($cell, $side, $count = 3)
{
	my $shares = $cell->{waits}{$side} // {};
	my @events =
	  sort { $shares->{$b} <=> $shares->{$a} || $a cmp $b } keys %$shares;

	return map { [ $_, $shares->{$_} ] } splice @events, 0, $count;
}

# Rows in columns; $sides has an "l" or an "r" for each.
sub aligned ($sides, @rows)
{
	my @columns = 0 .. length($sides) - 1;
	my @formats = map {
		my $column = $_;
		'%'
		  . (substr($sides, $column, 1) eq 'l' ? '-' : '')
		  . max(map { length $_->[$column] } @rows) . 's'
	} @columns;

	return join '',
	  map { sprintf(join('  ', @formats), @$_) =~ s/ *\z/\n/r } @rows;
}

sub method_lines ($results)
{
	my ($plan, $machine) = ($results->plan, $results->machine);
	my %driver = (
		server => 'one pgbench drives both servers',
		pgbench => "each side's pgbench drives the base server",
		both => "each side's pgbench drives its own server",
		sysbench => 'pgbench (base) and sysbench (test) drive the base server'
	);
	my @sides = map {
		"$_: " . join '; ', $results->side($_)->{version},
		  settings_text($plan->{$_}{settings})
		  || ()
	} qw(base test);

	return (
		@sides,
		"machine: $machine->{cpus} CPUs ($machine->{cpu}), $machine->{kernel}"
		  . (
			$machine->{wal_on}
			? ", data on $machine->{data_on}, WAL on $machine->{wal_on}"
			: ''),
		"method: $driver{ $plan->{vary} }; $plan->{rounds} interleaved pairs of"
		  . " runs of up to $plan->{time} s. The ratio is test over base, as a"
		  . ' geometric mean with its 95% interval.');
}

sub finished_cells ($results)
{
	return grep { $_->{summary} } $results->cells;
}

sub summary_table ($results)
{
	my @cells = finished_cells($results) or return "No cell is complete.\n";
	my @swept = sort keys %{ { map { %{ $_->{settings} } } @cells } };
	my $row = sub ($cell) {
		return [
			$cell->{workload},
			(map { $cell->{settings}{$_} // '-' } @swept),
			$cell->{clients},
			(map { figure($cell->{summary}{$_}{tps}) } qw(base test)),
			ratio_text($cell->{summary})
		];
	};

	return aligned(
		'l' . 'r' x @swept . 'rrrl',
		[
			'workload', @swept, 'clients', 'base tps',
			'test tps', 'ratio (95%)'
		],
		map { $row->($_) } @cells);
}

sub cell_details ($cell)
{
	my @keys = qw(p50_ms p99_ms server_cpu_us driver_cpu_us wal_mb_per_s);
	my $waits = sub ($side) {
		return "  $side waits: "
		  . (
			join(', ',
				map { sprintf '%s %.0f%%', $_->[0], 100 * $_->[1] }
				  top_waits($cell, $side))
			  || 'no samples') . "\n";
	};

	return "\n" . cell_label($cell) . "\n" . aligned(
		'lrrrrr',
		[
			'', 'p50 ms', 'p99 ms', 'server us/tx', 'driver us/tx',
			'WAL MB/s'
		],
		map {
			[ "  $_", map { figure($_) } @{ $cell->{summary}{$_} }{@keys} ]
		} qw(base test))
	  . $waits->('base')
	  . $waits->('test');
}

sub wrapped (@lines)
{
	## no critic (ProhibitPackageVars)
	local ($Text::Wrap::columns, $Text::Wrap::unexpand, $Text::Wrap::huge) =
	  (77, 0, 'overflow');
	return join '', map { Text::Wrap::wrap('', '  ', "$_\n") } @lines;
}

# The table, and with $details each cell's latencies, CPU and waits too.
sub text_report ($results, $details = 1)
{
	return join '', wrapped(method_lines($results)), "\n",
	  summary_table($results),
	  $details ? map { cell_details($_) } finished_cells($results) : ();
}

1;
