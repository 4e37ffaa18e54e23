package Uncontended::Figures::Ablation;

# Each patch's own effect: the stack up to it against the stack before it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp                   ();
use List::Util                   qw(any);
use Uncontended::Build::Prefixes qw(prefix_tree);
use Uncontended::Figures::Rows   qw(cell_row print_rows);
use Uncontended::Figures::Sides  qw(compared_cells);
use Uncontended::Stack::Series   qw(series subject_of);
use Uncontended::Sys::Command    qw(fail);
use Uncontended::Sys::Run        qw(run);

our @EXPORT_OK = qw(ablation_rows);

# What each subject is meant to speed up.
my %options = (
	wal =>
	  '--workload wal-1m --workload wal-64k --set wal_buffers=128kB,16MB',
	locks => '--workload select-only',
	commit => '--workload notify --workload insert --workload hot-row',
	reads => '--workload select-only',
	pgbench =>
	  '--vary pgbench --workload select-only-prepared --clients 8,1000');

# The places in the series of the patches whose names begin with a pattern.
sub places_of (@patterns)
{
	my @patches = series();
	my @places = grep {
		my $patch = $patches[$_];
		$options{ subject_of($patch) }
		  && (!@patterns || any { index($patch->{name}, $_) == 0 } @patterns)
	} keys @patches;

	@places or fail("no patch matches \"@patterns\"", 'See patches/series.');
	return @places;
}

# Each study is [patterns, options for the comparison].  The runs go to $out.
sub ablation_rows ($out, @studies)
{
	my $builds = File::Temp->newdir;
	my @places = map { places_of(@{ $_->[0] }) } @studies;
	my @rows;

	# Nothing may be compiling once the measuring starts.
	for my $count (map { ($_, $_ + 1) } @places)
	{
		run([ qw(cp -R), prefix_tree($count)->installed, "$builds/$count" ])
		  unless -d "$builds/$count";
	}
	for my $study (@studies)
	{
		my ($patterns, @extra) = @$study;

		for my $place (places_of(@$patterns))
		{
			my $patch = (series())[$place];
			my $name = $patch->{name} =~ s/\.patch\z//r;
			my @what = split ' ', $options{ subject_of($patch) };
			my @sides = map { "$builds/$_" } $place, $place + 1;

			# A workload of the user's replaces ours, but not what is varied.
			splice @what, $what[0] eq '--vary' ? 2 : 0
			  if any { /\A(?:--workload|-[fb])/ } @extra;
			say "\n$name";
			push @rows,
			  map { cell_row($name, $_) }
			  compared_cells(@sides, "$out/$name", @what, @extra);
		}
	}
	return print_rows('tps without the patch, and with', @rows);
}

1;
