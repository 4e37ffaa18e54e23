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
use Uncontended::Sys::Child;
use Uncontended::Sys::Cpu   qw(process_usage);
use Uncontended::Sys::Files qw(names_in);

# Returns once the last client is connecting; { ready } is that time.
sub start ($class, $driver, $server, $workload, $clients, $share, $scratch)
{
	my $self =
	  bless $driver->invocation($server, $workload, $clients, $share,
		$scratch, '--time=1000000'),
	  $class;

	@$self{qw(server workload)} = ($server, $workload);
	$self->{child} = Uncontended::Sys::Child->new($self->{command},
		$server->client_env($driver->{prefix}));
	until ($self->has_sockets($clients))
	{
		$self->work(0.01);

		# The others go on when one client is aborted.
		$self->failed if $self->{child}->output =~ /^pgbench: error: /m;
	}
	$self->{ready} = time;
	return $self;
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
		@$self{qw(server command scripts)},
		$self->errors);
}

sub errors ($self)
{
	return $self->{child}->output =~ s/^pgbench \(.*\n//r =~
	  s/^transaction type: .*//msr;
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

	my $output = $self->{scripts}->in_users_terms($self->{child}->output);

	# A short run may be over before any transaction has begun.
	Uncontended::Server::Pgbench::checked_report(@$self{qw(server workload)},
		$output)
	  if $output =~ /^tps = /m;
	return {
		log => Uncontended::Server::Log->take($self->{log}),
		output => $output,
		connect_s => Uncontended::Server::Pgbench::connect_seconds($output),
	};
}

1;
