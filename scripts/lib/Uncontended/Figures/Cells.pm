package Uncontended::Figures::Cells;

# The search for work that is slower than on stock: the tables in scripts/cells.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                          qw(any uniq);
use Uncontended::Compare::Measure       qw(measure);
use Uncontended::Compare::Plan          qw(make_plan parse_options);
use Uncontended::Compare::Report::Words qw(cell_label);
use Uncontended::Compare::Results;
use Uncontended::Figures::HugePages qw(with_reserved_pages);
use Uncontended::Figures::Rows      qw(cell_row);
use Uncontended::Figures::Sides     qw(disk prefix_of);
use Uncontended::Stack::Project     qw(root);
use Uncontended::Sys::Command       qw(fail);
use Uncontended::Sys::Files         qw(read_file);

our @EXPORT_OK = qw(cell_rows);

my $dir = root() . '/scripts/cells';

sub cells_in ($line, $flush, $workload)
{
	my ($flushes, $counts, @choices) = split ' ', $line;
	my @cells;

	return unless any { $_ eq $flush } split /,/, $flushes;
	for my $choice (map { +{/([\w.]+)=([^+]+)/g} } @choices)
	{
		push @cells,
		  {
			workload => $workload,
			settings => $choice,
			clients => 0 + $_,
			runs => []
		  }
		  for split /,/, $counts;
	}
	return @cells;
}

# One paragraph at one flush time is one comparison, on one pair of clusters.
sub rows_at ($flush, $options, $lines, $out, @words)
{
	my $name = $flush eq 'disk' ? 'disk' : "$flush ms";
	my @sides =
	  ('--base', prefix_of('stock'), '--test', prefix_of('patched'));
	my @servers = ('--data-dir=/dev/shm', "--config=$dir/postgresql.conf");
	my @wal =
	  $flush eq 'disk'
	  ? ('--flush-delay=0', '--wal-dir', disk())
	  : "--flush-delay=$flush";
	my @more = map { s{=(?=\w+\.sql\z)}{=$dir/}r } split ' ', $options;
	my ($plan) = make_plan(parse_options(@sides, @servers, @wal, @more));
	my @cells = grep {
		my $label = "$name: " . cell_label($_);
		!@words || any { $label =~ /\b\Q$_/ } @words
	  } map { cells_in($_, $flush, $plan->{workloads}[0]{name}) } @$lines
	  or return;
	my $measure = sub () {
		measure(Uncontended::Compare::Results->create($out, $plan, \@cells));
	};

	print "\nWAL flush: $name; ";
	if (!any { ($_->{settings}{huge_pages} // '') eq 'on' } @cells)
	{
		$measure->();
	}
	elsif (!with_reserved_pages(400, $measure))
	{
		say 'not measured, as huge pages cannot be reserved here';
		return;
	}
	return map { cell_row($name, $_) } @cells;
}

# Words pick the cells whose labels hold one of them.  The runs go to $out.
sub cell_rows ($table, $out, @words)
{
	my ($count, @rows) = 0;

	for my $paragraph (split /\n\n+/,
		read_file("$dir/$table") =~ s/^\t?#.*\n//mgr)
	{
		my ($options, @lines) = grep { /\S/ } split /\n/, $paragraph or next;

		push @rows, rows_at($_, $options, \@lines, "$out/" . ++$count, @words)
		  for uniq map { split /,/, (split)[0] } @lines;
	}
	@rows or fail("no cell was measured for \"@words\"", "See $dir/$table.");
	return @rows;
}

1;
