package Uncontended::Figures::Rows;

# Tables of figures that are not whole comparisons.
#
# A row is [label, base's values, test's values], with one value for each
# round, or one in all for a count.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Compare::Pairs         qw(compare_values);
use Uncontended::Compare::Report::Table qw(aligned);
use Uncontended::Compare::Report::Words qw(cell_label figure interval_text);

our @EXPORT_OK = qw(row_of cell_row row_cells print_rows);

# The row for one figure of two sides' runs.
sub row_of ($label, $figure, @sides)
{
	my $values = sub ($runs) {
		map { $_->{$figure} // 0 } @$runs;
	};

	return [ $label, map { [ $values->($_) ] } @sides ];
}

# The row for the rates in a comparison's cell.
sub cell_row ($name, $cell)
{
	my %runs;

	push @{ $runs{ $_->{side} } }, $_ for @{ $cell->{runs} };
	return row_of("$name: " . cell_label($cell), 'tps', @runs{qw(base test)});
}

sub row_cells ($row)
{
	my ($label, @sides) = @$row;
	my $result = compare_values(@sides);

	return [
		$label,
		(map { figure($_) } @$result{qw(base test)}),
		$result->{low}     ? interval_text($result)
		: $result->{ratio} ? sprintf('%.3f', $result->{ratio})
		:                    '-'
	];
}

sub print_rows ($title, @rows)
{
	my $heading = [ $title, qw(base test), 'test / base (95%)' ];

	print "\n", aligned('lrrl', $heading, map { row_cells($_) } @rows);
	return @rows;
}

1;
