package Uncontended::Figures::Sides;

# The two installations that figures compare, a cluster for each, and the disk.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Compare::Measure qw(measure);
use Uncontended::Compare::Pairs   qw(in_turn);
use Uncontended::Compare::Plan    qw(make_plan parse_options);
use Uncontended::Compare::Results;
use Uncontended::Server::Cluster;
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Options   qw(installation);

our @EXPORT_OK =
  qw(disk prefix_of cluster_of paired per_query compared_cells);

sub disk () { return $ENV{DISK} || '/var/tmp' }

# A side is "stock" or "patched".
sub prefix_of ($side)
{
	return installation($side, $ENV{ uc $side } || root() . "/build/$side");
}

sub cluster_of ($side, $scratch, @more)
{
	my %how = (name => $side, scratch => $scratch, @more);

	$how{prefix} //= prefix_of($side);
	return Uncontended::Server::Cluster->new(%how);
}

# For each of the things, what $measure gave for it in each round.
sub paired ($rounds, $measure, @things)
{
	my @results;

	push @{ $results[$_] }, $measure->($things[$_])
	  for map { in_turn($_, keys @things) } 1 .. $rounds;
	return @results;
}

# $measure takes a number of queries and returns { what => count }.
sub per_query ($measure, $short = 1000, $long = 3000)
{
	my ($few, $many) = map { $measure->($_) } $short, $long;

	return {
		map { $_ => ($many->{$_} - ($few->{$_} // 0)) / ($long - $short) }
		  keys %$many
	};
}

# Compare two installations with these options, and keep the runs in $dir.
sub compared_cells ($base, $test, $dir, @options)
{
	my $results = Uncontended::Compare::Results->create($dir,
		make_plan(parse_options('--base', $base, '--test', $test, @options)));

	measure($results);
	return $results->cells;
}

1;
