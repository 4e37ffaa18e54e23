package Uncontended::Server::Relay;

# A process between clients and a cluster of ours, on a socket next to the
# cluster's.  It passes everything on until it is told to discard what the
# server sends.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Basename qw(dirname);
use File::Spec;
use IO::Select;
use IO::Socket::UNIX;
use Time::HiRes qw(sleep);
use Uncontended::Sys::Child;

my $lib = File::Spec->rel2abs(dirname(__FILE__)) . '/../..';
my $relays = 0;

# Clients connect to its { port }.
sub new ($class, $cluster)
{
	my $port = 30_000 + $relays++ % 30_000;
	my @paths = map { "$cluster->{socket_dir}/.s.PGSQL.$_" } $port,
	  $cluster->{port};
	my $child = Uncontended::Sys::Child->new(
		[
			$^X, "-I$lib", "-M$class", '-e', "${class}::serve(\@ARGV)",
			@paths
		]);

	until ($child->output =~ /^listening/)
	{
		$child->is_running
		  or die 'the relay did not start: ' . $child->output;
		sleep 0.005;
	}
	return bless { child => $child, port => $port }, $class;
}

sub discard ($self)
{
	return $self->{child}->signal('USR1');
}

sub serve ($path, $server_path)
{
	my ($discarding, %peer);
	local $SIG{USR1} = sub (@) { $discarding = 1 };
	local $SIG{PIPE} = 'IGNORE';
	my $listener = IO::Socket::UNIX->new(Local => $path, Listen => 128)
	  or die "cannot listen on $path: $!\n";
	my $sockets = IO::Select->new($listener);

	STDOUT->printflush("listening\n");
	while (1)
	{
		for my $socket ($sockets->can_read)
		{
			if ($socket == $listener)
			{
				my @pair = (
					scalar $listener->accept,
					IO::Socket::UNIX->new(Peer => $server_path)
					  // die "cannot connect to $server_path: $!\n");

				@peer{@pair} = reverse @pair;
				$sockets->add(@pair);
				next;
			}
			my $other = $peer{$socket} // next;

			if (sysread $socket, my $bytes, 1 << 18)
			{
				print {$other} $bytes unless $discarding;
				next;
			}
			$sockets->remove($socket, $other);
			close $_ for delete @peer{ $socket, $other };
		}

		# Reading in batches takes less of the CPU that is being measured.
		sleep 0.005 if $discarding;
	}
	return;
}

1;
