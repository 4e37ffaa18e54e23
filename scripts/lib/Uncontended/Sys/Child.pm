package Uncontended::Sys::Child;

# A program in the background, which ends when its object does.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Temp              ();
use POSIX                   qw(WNOHANG);
use Uncontended::Sys::Files qw(read_file);
use Uncontended::Sys::Run   qw(spawn);

# The options are Uncontended::Sys::Run's.
sub new ($class, $command, %how)
{
	my $out = File::Temp::tempfile();

	return bless {
		out => $out,
		pid => spawn($command, %how, tied => 1, out => $out)
	}, $class;
}

sub pid ($self)
{
	return $self->{pid};
}

sub is_running ($self, $flags = WNOHANG)
{
	$self->{status} = $?
	  if !defined $self->{status} && waitpid $self->{pid}, $flags;
	return !defined $self->{status};
}

sub signal ($self, $name)
{
	kill $name, $self->{pid} unless defined $self->{status};
	return;
}

# Wait for its end, and say whether it succeeded.
sub succeeded ($self)
{
	return !$self->is_running(0) && $self->{status} == 0;
}

# Its output and errors so far.  The file has no name, so none can be left.
sub output ($self)
{
	return read_file('/proc/self/fd/' . fileno $self->{out});
}

sub DESTROY ($self)
{
	local ($?, $@, $!) = (0, '', 0);
	$self->signal('KILL');
	$self->succeeded;
	return;
}

1;
