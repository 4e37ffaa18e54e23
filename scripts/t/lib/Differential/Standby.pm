package Differential::Standby;

# A synchronous standby that confirms WAL only when the test says so.  The
# primary has a real WAL sender for it, but nothing is stored or replayed.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Differential::Processes qw(asleep await state_of);
use Differential::Session;

sub new ($class, $node, $monitor)
{
	my $stream =
	  Differential::Session->new($node, 'standby', {}, replication => 'true');
	my $self = bless { stream => $stream, monitor => $monitor }, $class;

	$stream->query('START_REPLICATION ' . $self->flushed);
	return $self;
}

sub flushed ($self)
{
	return ($self->{monitor}->query('SELECT pg_current_wal_flush_lsn()'))[0];
}

# Returns when all who waited for the WAL flushed so far have been released.
sub confirm ($self)
{
	my ($stream, $lsn) = ($self->{stream}, $self->flushed);
	my $position = pack 'NN', map { hex } split m{/}, $lsn;
	my $sender = sub ($condition) {
		$stream->poll;
		return $self->{monitor}
		  ->query("SELECT 1 FROM pg_stat_replication WHERE $condition");
	};

	await('WAL to stream', sub () { $sender->("state = 'streaming'") });
	$stream->put(d => 'r' . $position x 3 . pack 'x9');
	await('the standby to be heard',
		sub () { $sender->("flush_lsn >= '$lsn'") && asleep($stream->pid) });
	return;
}

sub pid ($self)
{
	return $self->{stream}->pid;
}

sub leave ($self)
{
	my $pid = $self->pid;

	delete $self->{stream};
	return await('the WAL sender to end', sub () { state_of($pid) eq 'X' });
}

1;
