package Uncontended::Figures::Truth;

# Whether pgbench-compare tells the truth, tried on one build against itself.
#
# Each function takes an installation and a folder for its comparisons, and
# returns rows for Uncontended::Figures::Rows.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Compare::Summary qw(is_judged);
use Uncontended::Figures::Rows    qw(cell_row print_rows);
use Uncontended::Figures::Sides   qw(compared_cells);
use Uncontended::Stack::Project   qw(root);

our @EXPORT_OK = qw(truth_rows);

sub chance_rows ($prefix, $out)
{
	my $options =
	  '--workload select-only --workload select-only-prepared --scale 1 --rounds 3 --time 0.2';
	my @summaries =
	  map { $_->{summary} }
	  compared_cells($prefix, $prefix, "$out/chance", split(' ', $options),
		'--clients', join ',', 1 .. 20);
	my $verdicts =
	  grep { $_->{verdict} =~ /\A(?:faster|slower)\z/ } @summaries;
	my $doubts = grep { !is_judged($_) } @summaries;
	my $title = 'one build against itself: cells, and';

	return [ "$title verdicts", [ scalar @summaries ], [$verdicts] ],
	  [ "$title those not judged", [ scalar @summaries ], [$doubts] ];
}

sub slowed_rows ($prefix, $out)
{
	my ($cell) = compared_cells(
		$prefix,
		$prefix,
		"$out/slowed",
		qw(--clients 2 --set-base bench.rows=9500 --set-test bench.rows=10000 --workload),
		root() . '/scripts/workloads/adjustable.sql');
	my (undef, @rates) = @{ cell_row('', $cell) };

	return [
		"tps, with test slowed by 5% on purpose: \"$cell->{summary}{verdict}\"",
		@rates
	];
}

sub truth_rows ($prefix, $out)
{
	return print_rows('pgbench-compare',
		map { $_->($prefix, $out) } \&chance_rows,
		\&slowed_rows);
}

1;
