package Uncontended::Server::Cluster;

# A scratch cluster of our own, listening only on a private socket.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use parent 'Uncontended::Server::Running';

use List::Util                qw(pairs sum0);
use POSIX                     qw(sysconf _SC_CLK_TCK);
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(read_file read_if_there);
use Uncontended::Sys::Run     qw(log_tail run try_run);

my $next_port = 5432;

# Run initdb.  Arguments:
#   prefix    the installation
#   name      for folders and messages
#   scratch   an Uncontended::Sys::Scratch for the data
#   sockets   another for the socket, if the first has a long path
#   wal       another for the WAL
sub new ($class, %args)
{
	my $sockets = ($args{sockets} // $args{scratch})->dir;
	my $self = $class->SUPER::new(
		%args,
		prefix =>
		  ($args{sockets} // $args{scratch})->reachable($args{prefix}),
		data => $args{scratch}->dir . "/$args{name}",
		socket_dir => $sockets,
		port => $next_port++);

	$self->{log} = "$self->{data}.log";
	$self->{conninfo} =
	  "host=$sockets port=$self->{port} user=postgres dbname=postgres";
	run([
			"$self->{prefix}/bin/initdb",
			qw(--no-sync --no-locale --encoding=UTF8 --auth=trust),
			'--username=postgres',
			"--pgdata=$self->{data}",
			$args{wal}
			? '--waldir=' . $args{wal}->dir . "/$args{name}-wal"
			: ()
		],
		$self->client_env,
		as_runner => 1);
	return $self;
}

sub is_ours ($self)
{
	return 1;
}

sub pg_ctl ($self, @args)
{
	my ($ok) = try_run(
		[ "$self->{prefix}/bin/pg_ctl", "--pgdata=$self->{data}", @args ],
		$self->client_env, as_runner => 1);

	return $ok;
}

# Start or restart with these name => value pairs; later ones win.
sub start ($self, @settings)
{
	my $conf = join '',
	  map { "$_->[0] = '" . ($_->[1] =~ s/(['\\])/$1$1/gr) . "'\n" }
	  pairs @settings,
	  listen_addresses => '',
	  unix_socket_directories => $self->{socket_dir},
	  port => $self->{port};

	return $self if ($self->{conf} // '') eq $conf;
	$self->stop;
	$self->{scratch}->file("$self->{name}/postgresql.auto.conf", $conf);
	unlink $self->{log};
	$self->pg_ctl('start', "--log=$self->{log}", @{ $self->{wrapper} // [] })
	  or fail(
		"the $self->{name} server did not start:\n"
		  . log_tail($self->{log}, 8),
		'Check the settings named there.');
	$self->{conf} = $conf;
	return $self;
}

# From the next start, run the server under this shell command, or under none.
sub run_under ($self, $tool)
{
	delete $self->{wrapper};
	return unless defined $tool;

	my $path = $self->{scratch}->file("$self->{name}.sh",
		qq{#!/bin/sh\nexec $tool "\$SERVER" "\$@"\n});

	chmod 0755, $path;
	$self->{env}{SERVER} = "$self->{prefix}/bin/postgres";
	$self->{wrapper} = [ '-p', $path ];
	return;
}

sub stop ($self)
{
	$self->pg_ctl('stop') if delete $self->{conf};
	return;
}

sub pid ($self)
{
	my ($pid) =
	  (read_if_there("$self->{data}/postmaster.pid") // '') =~ /\A(\d+)/;

	return $pid;
}

sub failed ($self, $what, $output)
{
	my @trouble = read_file($self->{log}) =~
	  /^(.*(?:PANIC|FATAL|terminated by signal|shutdown request).*\n)/mg;

	splice @trouble, 3 if @trouble > 3;
	$output .= join '  | ', "The $self->{name} server's log says:\n", @trouble
	  if @trouble;
	return $self->SUPER::failed($what, $output);
}

# Counts the postmaster, the children that it has reaped, and the live ones.
sub cpu_seconds ($self)
{
	my $pid = $self->pid // return;
	my $list = "/proc/$pid/task/$pid/children";
	my $ticks = sub ($process) {
		my $stat = eval { read_file("/proc/$process/stat") } // return 0;
		return sum0((split ' ', $stat =~ s/.*\) //sr)[ 11 .. 14 ]);
	};

	# A child that is reaped while we add up would be missed or counted twice.
	while (defined(my $children = read_if_there($list)))
	{
		my $sum = sum0(map { $ticks->($_) } $pid, split ' ', $children);

		return $sum / sysconf(_SC_CLK_TCK)
		  if $children eq (read_if_there($list) // '');
	}
	return;
}

1;
