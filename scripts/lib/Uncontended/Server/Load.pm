package Uncontended::Server::Load;

# A pgbench that keeps its sessions, and runs until it is told to finish.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use List::Util  qw(min);
use Time::HiRes qw(sleep time);
use Uncontended::Server::Log;
use Uncontended::Server::Pgbench;
use Uncontended::Server::ScriptFiles;
use Uncontended::Sys::Child;
use Uncontended::Sys::Cpu   qw(cpu_count process_usage);
use Uncontended::Sys::Files qw(names_in);

my $logs = 0;

# Returns once the last client is connecting; { ready } is that time.  pgbench
# logs this share of the transactions.
sub start ($class, $driver, $server, $workload, $clients, $share, $scratch)
{
	my $scripts = Uncontended::Server::ScriptFiles->new($server, $scratch,
		$workload->parts);
	my %log = (
		prefix => $scratch->dir . '/log' . ++$logs,
		share => 0 + sprintf('%.9f', $share),
		retries => ($workload->{max_tries} // 1) != 1);
	my @command = (
		"$driver->{prefix}/bin/pgbench",
		qw(--no-vacuum --time=1000000 --log),
		"--protocol=$workload->{protocol}",
		$scripts->options,
		$driver->variables($workload),
		$workload->limits,
		"--client=$clients",
		'--jobs=' . min($clients, $workload->{jobs} // cpu_count()),
		"--sampling-rate=$log{share}",
		"--log-prefix=$log{prefix}",
		$server->conninfo);
	my $self = bless {
		server => $server,
		workload => $workload,
		scripts => $scripts,
		log => \%log,
		command => \@command,
		child => Uncontended::Sys::Child->new(
			\@command, $server->client_env($driver->{prefix}))
	}, $class;

	until ($self->has_sockets($clients))
	{
		$self->work(0.01);

		# The others go on when one client is aborted.
		$self->failed if $self->output =~ /^pgbench: error: /m;
	}
	$self->{ready} = time;
	return $self;
}

sub output ($self)
{
	return $self->{scripts}->in_users_terms($self->{child}->output);
}

# pgbench opens its log after a first connection of its own, and after it has
# begun to listen for the alarm.
sub has_sockets ($self, $count)
{
	my $dir = '/proc/' . $self->{child}->pid . '/fd';

	return -e "$self->{log}{prefix}." . $self->{child}->pid
	  && $count <= grep { -S "$dir/$_" } names_in($dir);
}

sub failed ($self)
{
	return Uncontended::Server::Pgbench::client_failed(
		@$self{qw(server command)},
		$self->output =~ s/^pgbench \(.*\n//r =~ s/^transaction type: .*//msr
	);
}

# Let it run for a time.  It only ends by itself if something is wrong.
sub work ($self, $seconds)
{
	my $end = time + $seconds;

	while ((my $left = $end - time) > 0)
	{
		sleep min($left, 0.2);
		$self->failed unless $self->{child}->is_running;
	}
	return;
}

sub signal ($self, $name)
{
	return $self->{child}->signal($name);
}

sub cpu_seconds ($self)
{
	return (process_usage($self->{child}->pid))[0];
}

# End it as its own timer would.  Returns { log, output, connect_s }.
sub finish ($self)
{
	$self->signal($_) for qw(ALRM CONT);
	$self->failed unless $self->{child}->succeeded;

	my $output = $self->output;
	my ($connect_ms) = $output =~ /^initial connection time = ([\d.]+) ms$/m;

	$self->{server}->failed(
		'not every transaction succeeded',
		join('', $output =~ /^((?:transaction type|number of failed).*\n)/mg),
		'To retry serialization failures and deadlocks, and count them, add --max-tries 10.'
	  )
	  if !defined $self->{workload}{max_tries}
	  && $output =~ /^number of failed transactions: [1-9]/m;
	return {
		log => Uncontended::Server::Log->take($self->{log}),
		output => $output,
		connect_s => ($connect_ms // 0) / 1000,
	};
}

1;
