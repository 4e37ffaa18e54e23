package Uncontended::Compare::Report::Conclusion;

# The sentences that open a report: what changed, how sure that is, and where
# each side waited.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(min reduce);
use Uncontended::Compare::Report::Words
  qw(cell_label finished_cells interval_text top_waits);
use Uncontended::Compare::Summary qw(is_judged);

our @EXPORT_OK = qw(conclusion);

my %kinds = ('no clear difference' => 1, slower => 2, faster => 3);
my @tallies = (
	'%d could not be judged',
	'there is no clear difference in %d',
	'test is slower in %d',
	'test is faster in %d');

sub finding ($cell)
{
	my $summary = $cell->{summary};
	my $ratio =
	  sprintf '%.2f times the rate of base (95%% interval %.2f to %.2f)',
	  @$summary{qw(ratio low high)};

	return "$summary->{verdict}, because $summary->{doubt}"
	  unless is_judged($summary);
	return $summary->{verdict} eq 'no clear difference'
	  ? "no clear difference, with test at $ratio"
	  : "test is $summary->{verdict}, at $ratio";
}

sub waiting ($cell, $side)
{
	my ($wait) =
	  grep { $_->[0] ne 'CPU' && $_->[1] >= 0.05 } top_waits($cell, $side, 2);

	return
		"$side waited most for $wait->[0] ("
	  . sprintf('%.0f%%', 100 * $wait->[1])
	  . ' of its busy time)'
	  if $wait;
	return "$side was hardly seen waiting";
}

sub tally (@cells)
{
	my %count;

	$count{ $kinds{ $_->{summary}{verdict} } // 0 }++ for @cells;
	return 'Of ' . @cells . ' cells, ' . join '; ',
	  map { sprintf $tallies[$_], $count{$_} } reverse sort keys %count;
}

# A clear verdict comes first, then none, and among them the largest change.
sub weight ($cell)
{
	my $summary = $cell->{summary};

	return 1000 * min(2, $kinds{ $summary->{verdict} } // 0) +
	  abs log $summary->{ratio};
}

sub conclusion ($results)
{
	my @cells = finished_cells($results) or return 'No cell is complete.';
	my $cell = reduce { weight($b) > weight($a) ? $b : $a } @cells;
	my $p99 = interval_text(($cell->{summary}{intervals} // {})->{p99_ms});

	return
		(@cells > 1 ? tally(@cells) . '. ' : '') . 'On '
	  . cell_label($cell)
	  . (
		$cell->{wal} && $cell->{wal}{delay_ms}
		? ", with a simulated flush of $cell->{wal}{delay_ms} ms"
		: '')
	  . ': '
	  . finding($cell)
	  . (
		$results->workload($cell)->{rate} && $p99
		? "; -R holds the rate, and test's 99th percentile of latency is $p99 times base's"
		: '')
	  . '; '
	  . join(', and ', map { waiting($cell, $_) } qw(base test)) . '.';
}

1;
