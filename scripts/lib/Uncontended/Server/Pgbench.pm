package Uncontended::Server::Pgbench;

# Driving a server with pgbench, and reading its report strictly.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Run     qw(run try_run);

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

# Create its tables, once for each database.
sub create_tables ($self, $server)
{
	$self->pgbench($server->admin,
		qw(--initialize --quiet --init-steps=dtGvp),
		"--scale=$self->{scale}")
	  unless $server->{has_pgbench_tables}{ $server->{database} // '' }++;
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

	client_failed($server, $command, $err || $out) unless $ok;
	return ($out, ($after[2] - $before[2]) + ($after[3] - $before[3]));
}

sub client_failed ($server, $command, $output)
{
	my @lines = grep { !/\A(?:NOTICE|INFO): / } split /^/m, $output;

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
sub parse_report ($text)
{
	my ($done, $asked) =
	  $text =~
	  m{^number of transactions actually processed: (\d+)(?:/(\d+))?$}m;
	my ($tps) = $text =~ /^tps = (\d+\.\d+) \(/m;

	return
	  if !$done || !defined $tps || $tps == 0 || ($asked // $done) != $done;
	return if $text =~ /^number of failed transactions: [1-9]/m;
	return { transactions => 0 + $done, tps => 0 + $tps };
}

sub variables ($self, $workload)
{
	my %values = (scale => $self->{scale}, %{ $workload->{defines} // {} });

	return map { "--define=$_=$values{$_}" } sort keys %values;
}

1;
