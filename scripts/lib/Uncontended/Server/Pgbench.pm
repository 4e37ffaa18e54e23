package Uncontended::Server::Pgbench;

# Driving a server with pgbench, and reading its report strictly.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use List::Util qw(min);
use Uncontended::Server::Log;
use Uncontended::Server::ScriptFiles;
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Cpu     qw(cpu_count);
use Uncontended::Sys::Run     qw(run try_run);

# Enough latencies for a 99th percentile, and few enough to cost nothing.
my $latency_samples = 5000;

my $logs = 0;

sub new ($class, $prefix, $scale = 1)
{
	return bless { prefix => $prefix, scale => $scale }, $class;
}

# Before 14, pgbench counted connecting as work; before 15, it could not retry.
sub check_version ($self, $workload)
{
	my ($version) = run(
		[ "$self->{prefix}/bin/pgbench", '--version' ],
		env => { LD_LIBRARY_PATH => "$self->{prefix}/lib" }) =~ /\) (\d+)/;
	my $needed = defined $workload->{max_tries} ? 15 : 14;

	fail(
		"$self->{prefix}/bin/pgbench is version "
		  . ($version // 'unknown')
		  . ", and this needs $needed or later",
		'Name a newer installation with --client.'
	) if ($version // 0) < $needed;
	return;
}

# Create the tables that a workload needs, once for each database.
sub create_tables ($self, $server, $workload)
{
	$self->pgbench($server->admin,
		qw(--initialize --quiet --init-steps=dtGvp),
		"--scale=$self->{scale}")
	  if $workload->{tables}
	  && !$server->{has_pgbench_tables}{ $server->{database} // '' }++;
	return;
}

# Run a program against a server.  Returns its output and the CPU seconds that
# it took, or fails with what it and the server said.
sub run_client ($self, $server, $command, $scripts = undef)
{
	my @before = times;
	my ($ok, $out, $err) =
	  try_run($command, $server->client_env($self->{prefix}));
	my @after = times;

	client_failed($server, $command, $scripts, $err || $out) unless $ok;
	return ($out, ($after[2] - $before[2]) + ($after[3] - $before[3]));
}

sub client_failed ($server, $command, $scripts, $output)
{
	my @lines = grep { !/\A(?:NOTICE|INFO): / } split /^/m,
	  $scripts ? $scripts->in_users_terms($output) : $output;

	# A thousand clients can all report the same error.
	return $server->failed(
		"$command->[0] failed",
		join('', splice @lines, 0, 8),
		$output =~ /undefined variable "(.*)"/
		? "Give it a value with -D $1=VALUE."
		: $output =~ /in a read-only transaction/ && !$server->is_ours
		? 'Add --allow-writes if that database may be changed.'
		: ());
}

sub pgbench ($self, $server, @args)
{
	return $self->run_client($server,
		[ "$self->{prefix}/bin/pgbench", @args, $server->conninfo ]);
}

# Returns { transactions, tps }, or nothing unless every transaction succeeded.
# A lenient reading allows, and counts, those that failed or were skipped.
sub parse_report ($text, $lenient = 0)
{
	my ($done, $asked) =
	  $text =~
	  m{^number of transactions actually processed: (\d+)(?:/(\d+))?$}m;
	my ($tps) = $text =~ /^tps = (\d+\.\d+) \(/m;
	my %phrases = (
		failed => 'number of failed transactions',
		skipped => 'number of transactions skipped',
		retried => 'number of transactions retried',
		retries => 'total number of retries',
		late => 'number of transactions above the \S+ ms latency limit');
	my %counts =
	  map { $text =~ /^$phrases{$_}: ([1-9]\d*)/m ? ($_ => 0 + $1) : () }
	  keys %phrases;

	return if !$done || !defined $tps || $tps == 0;
	return if !$lenient && ($counts{failed} || ($asked // $done) != $done);
	return { %counts, transactions => 0 + $done, tps => 0 + $tps };
}

# The report of a workload's run, which only --max-tries allows to have failures.
sub checked_report ($server, $workload, $output)
{
	$server->failed(
		'not every transaction succeeded',
		join('', $output =~ /^((?:transaction type|number of failed).*\n)/mg),
		'To retry serialization failures and deadlocks, and count them, add --max-tries 10.'
	  )
	  if !defined $workload->{max_tries}
	  && $output =~ /^number of failed transactions: [1-9]/m;
	return parse_report($output, 1) // $server->failed(
		'no transaction succeeded',
		$output,
		'Give it longer with --time, or loosen --rate, --latency-limit or --max-tries.'
	);
}

sub variables ($self, $workload)
{
	my %values = (scale => $self->{scale}, %{ $workload->{defines} // {} });

	return map { "--define=$_=$values{$_}" } sort keys %values;
}

# All that a run needs but its length: { command, scripts, log }.  The log is
# for Uncontended::Server::Log::take, and holds this share of the transactions.
sub invocation ($self, $server, $workload, $clients, $share, $scratch,
	$length)
{
	my $scripts = Uncontended::Server::ScriptFiles->new($server, $scratch,
		$workload->parts);
	my %log = (
		prefix => $scratch->dir . '/log' . ++$logs,
		share => 0 + sprintf('%.9f', $share),
		retries => ($workload->{max_tries} // 1) != 1);

	return {
		scripts => $scripts,
		log => \%log,
		command => [
			"$self->{prefix}/bin/pgbench",
			'--no-vacuum',
			$length,
			"--protocol=$workload->{protocol}",
			$scripts->options,
			$self->variables($workload),
			(   map    { '--' . tr/_/-/r . "=$workload->{$_}" }
				  grep { defined $workload->{$_} }
				  qw(rate latency_limit max_tries)),
			"--client=$clients",
			'--jobs=' . min($clients, $workload->{jobs} // cpu_count()),
			'--log',
			"--sampling-rate=$log{share}",
			"--log-prefix=$log{prefix}",
			$server->conninfo
		]
	};
}

# One run on new sessions.  $size is { seconds } or { each => transactions per
# client }, and may say how many transactions are "expected".  Returns the
# report with { by_script, connect_s, driver_cpu_s, output }.
sub drive ($self, $server, $workload, $clients, $size, $scratch)
{
	my $run = $self->invocation(
		$server,
		$workload,
		$clients,
		min(1, $latency_samples / ($size->{expected} // 1)),
		$scratch,
		$size->{each}
		? "--transactions=$size->{each}"
		: "--time=$size->{seconds}");
	my ($output, $cpu) =
	  $self->run_client($server, @$run{qw(command scripts)});

	$output = $run->{scripts}->in_users_terms($output);
	return {
		%{ checked_report($server, $workload, $output) },
		by_script => [
			Uncontended::Server::Log->take($run->{log})
			  ->by_script({ from => 0, to => 'Inf' })
		],
		connect_s => connect_seconds($output),
		driver_cpu_s => $cpu,
		output => $output,
	};
}

sub connect_seconds ($output)
{
	return $output =~ /^initial connection time = ([\d.]+) ms$/m
	  ? $1 / 1000
	  : 0;
}

1;
