package Uncontended::Compare::Report::Charts;

# Charts of results, drawn by gnuplot as SVG.  Only numbers reach gnuplot;
# users' names stay in the page around the charts.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util            qw(max min);
use Uncontended::Sys::Run qw(try_run);

our @EXPORT_OK = qw(scaling_chart ratio_chart);

my %colour = (base => '#6b7280', test => '#1d63c4');

# Returns nothing if gnuplot is missing or fails.
sub draw ($size, $script)
{
	my ($ok, $svg) =
	  try_run([qw(gnuplot --default-settings)], input => <<"END");
set terminal svg size $size font 'sans-serif,13' noenhanced
set border 3 linecolor '#9ca3af'
set tics nomirror out textcolor '#374151'
$script
END

	return $ok && $svg =~ /(<svg.*<\/svg>)/s ? $1 : ();
}

# Throughput against clients, for cells that differ in nothing else.
sub scaling_chart (@cells)
{
	my @sorted = sort { $a->{clients} <=> $b->{clients} } @cells;
	my $ticks = join ',', map { $_->{clients} } @sorted;
	my $rows = join "\n", map {
		"$_->{clients} $_->{summary}{base}{tps} $_->{summary}{test}{tps}"
	} @sorted;

	return draw('440,280', <<"END");
\$rows << ROWS
$rows
ROWS
set logscale x 2
set xtics ($ticks)
set xrange [$sorted[0]{clients} / 1.3 : $sorted[-1]{clients} * 1.3]
set yrange [0:*]
set offsets 0, 0, graph 0.08, 0
set grid ytics linecolor '#e5e7eb' dashtype solid
set xlabel 'clients'
set ylabel 'transactions a second'
set key above right horizontal
plot \$rows using 1:2 with linespoints title 'base' lw 2 pt 7 ps 0.6 lc '$colour{base}', \\
     \$rows using 1:3 with linespoints title 'test' lw 2 pt 5 ps 0.6 lc '$colour{test}'
END
}

# Each cell's ratio and interval, above its row number in the table.
sub ratio_chart ($width, @cells)
{
	my @summaries = map { $_->{summary} } @cells;
	my $low = 0.95 * max(0.1, min(1, map { $_->{low} } @summaries));
	my $high = 1.05 * min(
		max(1, map { $_->{high} } @summaries),
		2 * max(1, map { $_->{ratio} } @summaries));
	my $step = 1 + int(30 * @cells / $width);
	my $rows = join "\n",
	  map { join ' ', $_ + 1, @{ $summaries[$_] }{qw(ratio low high)} }
	  keys @cells;
	my $count = @cells;

	# Beside a tenfold gain, a small change shows only on a logarithmic axis.
	my $axis =
	  $high / $low < 6
	  ? ''
	  : 'set logscale y; set ytics (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500)';

	return draw("$width,260", <<"END");
\$rows << ROWS
$rows
ROWS
set xrange [0.5 : $count + 0.5]
set yrange [$low : $high]
$axis
set xtics 1, $step
set grid ytics linecolor '#e5e7eb' dashtype solid
set xlabel 'row of the table'
set ylabel 'test over base'
unset key
plot 1 with lines lc '$colour{base}' dashtype 2, \\
     \$rows using 1:2:3:4 with yerrorbars lw 2 pt 7 ps 0.6 lc '$colour{test}'
END
}

1;
