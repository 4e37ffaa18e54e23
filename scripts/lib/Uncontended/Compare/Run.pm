package Uncontended::Compare::Run;

# The figures of a run that are the same however it was driven.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                  qw(max);
use Uncontended::Compare::Stats qw(percentile);

our @EXPORT_OK = qw(latency_figures noise_figures least_writing_share);

sub percentiles (@ms)
{
	my @sorted = sort { $a <=> $b } @ms or return;

	return map { ("p${_}_ms" => percentile($_, @sorted)) } 50, 99;
}

# From Uncontended::Server::Log::by_script.  A mix gets figures for each script too.
sub latency_figures ($workload, $tps, @scripts)
{
	my @parts = $workload->parts;
	my $total = 0;

	$total += $_->{count} for @scripts;
	$scripts[$_] //= { count => 0, latencies => [] } for keys @parts;
	return percentiles(map { @{ $_->{latencies} } } @scripts),
	  @parts > 1 && $total
	  ? (
		scripts => [
			map {
				+{
					tps => $tps * $_->{count} / $total,
					percentiles(@{ $_->{latencies} })
				}
			} @scripts
		])
	  : ();
}

# From what Uncontended::Sys::Cpu::machine_times grew by, and our own CPU
# seconds.  Those are unknown with a running server, and then so are others'.
sub noise_figures ($machine, $ours)
{
	return %$machine{qw(capacity_s steal_s)},
	  defined $ours ? (foreign_s => max(0, $machine->{busy_s} - $ours)) : ();
}

# The share of transactions that write is surely no lower than this.
sub least_writing_share ($xids, $transactions)
{
	return max(0, $xids - 3 * sqrt max(0, $xids)) / max(1, $transactions);
}

1;
