package Uncontended::Compare::Report::Table;

# Results as plain text that fits a mailing list.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                               qw(max);
use Text::Wrap                               ();
use Uncontended::Compare::Report::Advice     qw(advice);
use Uncontended::Compare::Report::Conclusion qw(conclusion);
use Uncontended::Compare::Report::Method     qw(method_lines);
use Uncontended::Compare::Report::Words
  qw(cell_label figure finished_cells flush_text detail_rows ratio_text settings_text top_waits);

our @EXPORT_OK = qw(aligned summary_rows text_report);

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

sub wrapped ($indent, @lines)
{
	## no critic (ProhibitPackageVars)
	local ($Text::Wrap::columns, $Text::Wrap::unexpand, $Text::Wrap::huge) =
	  (77, 0, 'overflow');
	return join '', map { Text::Wrap::wrap('', $indent, "$_\n") } @lines;
}

sub summary_row ($cell)
{
	return [
		join(' ', $cell->{workload}, settings_text($cell->{settings}) || ()),
		$cell->{clients},
		flush_text($cell),
		(map { figure($cell->{summary}{$_}{tps}) } qw(base test)),
		ratio_text($cell->{summary})
	];
}

# The heading, and a row for each cell.
sub summary_rows (@cells)
{
	my @heading = (qw(workload clients), 'WAL flush', 'base tps', 'test tps');

	return [ @heading, 'ratio (95%)' ], map { summary_row($_) } @cells;
}

sub cell_details ($results, $cell)
{
	my $waits = sub ($side) {
		return "  $side waits: "
		  . (
			join(', ',
				map { sprintf '%s %.0f%%', $_->[0], 100 * $_->[1] }
				  top_waits($cell, $side))
			  || 'no samples') . "\n";
	};
	my $table = aligned(
		'lrrl',
		[ '', qw(base test), 'ratio (95%)' ],
		detail_rows($cell, $results->workload($cell)));

	return join '', "\n", cell_label($cell), "\n", $table =~ s/^/  /mgr,
	  (map { $waits->($_) } qw(base test)), map { wrapped('    ', "  $_") }
	  map { advice($results->data, $cell, $_) } qw(base test);
}

# The conclusion, the table and the method.  With $details, each cell's
# latencies, CPU and waits too; a mix, or a run that may fail, always has them.
sub text_report ($results, $details = 1)
{
	my @cells = finished_cells($results);
	my @doubts = map { cell_label($_) . ": $_->{summary}{doubt}" }
	  grep { $_->{summary}{doubt} } @cells;
	my @detailed = grep {
		my $workload = $results->workload($_);
			 $details
		  || $workload->parts > 1
		  || defined $workload->{max_tries}
		  || $workload->{latency_limit}
	} @cells;

	return join '', wrapped('', conclusion($results)),
	  @cells ? ("\n", aligned('lrlrrl', summary_rows(@cells))) : (),
	  @cells > 1 && @doubts ? ("\n", wrapped('  ', @doubts))   : (),
	  (map { cell_details($results, $_) } @detailed),
	  "\n", wrapped('  ', method_lines($results));
}

1;
