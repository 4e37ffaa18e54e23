package Uncontended::Server::Pgbench;

# Driving a server with pgbench, and reading its report strictly.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use List::Util              qw(min);
use Uncontended::Sys::Files qw(read_file);
use Uncontended::Sys::Run   qw(cpu_count try_run);

# Enough latencies for a 99th percentile, and few enough to cost nothing.
my $latency_samples = 5000;

sub new ($class, $prefix, $scale = 1)
{
	return bless { prefix => $prefix, scale => $scale }, $class;
}

# Create the tables that a workload needs, once for each server.
sub create_tables ($self, $server, $workload)
{
	$self->pgbench($server, qw(--initialize --quiet --init-steps=dtGvp),
		"--scale=$self->{scale}")
	  if $workload->{tables} && !$server->{has_pgbench_tables}++;
	return;
}

# Run a program against a server.  Returns its output and the CPU seconds that
# it took, or fails with what it and the server said.
sub run_client ($self, $server, $command)
{
	my @before = times;
	my ($ok, $out, $err) =
	  try_run($command, $server->client_env($self->{prefix}));
	my @after = times;

	$server->failed("$command->[0] failed", first_lines($err || $out))
	  unless $ok;
	return ($out, ($after[2] - $before[2]) + ($after[3] - $before[3]));
}

# A thousand clients can all report the same error.
sub first_lines ($text)
{
	my @lines = split /^/m, $text;

	return join '', splice @lines, 0, 8;
}

sub pgbench ($self, $server, @args)
{
	return $self->run_client($server,
		[ "$self->{prefix}/bin/pgbench", @args, $server->conninfo ]);
}

# Returns { transactions, tps }, or nothing unless every transaction succeeded.
sub parse_report ($text)
{
	my ($done, $asked) =
	  $text =~
	  m{^number of transactions actually processed: (\d+)(?:/(\d+))?$}m;
	my ($tps) = $text =~ /^tps = (\d+\.\d+) \(/m;

	return if !$done || !defined $tps || $tps == 0;
	return if defined $asked && $asked != $done;
	return if $text =~ /^number of failed transactions: [1-9]/m;
	return { transactions => 0 + $done, tps => 0 + $tps };
}

sub read_latencies ($dir)
{
	opendir my $list, $dir or return;
	my @logs = map { "$dir/$_" } grep { /\Alatency\./ } readdir $list;
	my @ms = map { $_ / 1000 }
	  map { read_file($_) =~ /^\d+ \d+ (\d+) /mg } @logs;

	unlink @logs;
	return (latencies => \@ms);
}

# One run.  $size is { seconds } or { each => transactions per client }, and
# may say how many transactions are "expected".  Returns { transactions, tps,
# latencies, connect_s, driver_cpu_s, output }.
sub drive ($self, $server, $workload, $clients, $size, $scratch)
{
	my $share = min(1, $latency_samples / ($size->{expected} // 1));
	my ($output, $cpu) = $self->pgbench(
		$server,
		'--no-vacuum',
		$workload->pgbench_options($scratch),
		$workload->{builtin} ? () : "--scale=$self->{scale}",
		"--client=$clients",
		'--jobs=' . min($clients, cpu_count()),
		$size->{each}
		? "--transactions=$size->{each}"
		: "--time=$size->{seconds}",
		'--log',
		sprintf('--sampling-rate=%.9f', $share),
		'--log-prefix=' . $scratch->dir . '/latency');
	my $report = parse_report($output)
	  // $server->failed('not every transaction succeeded', $output);
	my ($connect_ms) = $output =~ /^initial connection time = ([\d.]+) ms$/m;

	return {
		%$report, read_latencies($scratch->dir),
		connect_s => ($connect_ms // 0) / 1000,
		driver_cpu_s => $cpu,
		output => $output,
	};
}

1;
