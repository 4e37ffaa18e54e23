package Differential::Cast;

# A schedule's sessions, and which of them may run.
#
# One commit can wake several sessions, and the kernel would decide which of
# them gets a row first.  So a session that waits is kept stopped, and after
# each step they are let go one at a time, oldest message first, until none gets
# any further.  That leaves stock no choice.  After run_together() they all run
# at once, and the schedule must ask only for what no order can change.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Differential::Processes qw(asleep await state_of within_patience);
use Differential::Session;
use List::Util qw(any none uniq);

sub new ($class, $server, $database)
{
	return bless {
		server => $server,
		database => $database,
		map { $_ => {} } qw(sessions names stopped frozen waits sent_at)
	}, $class;
}

sub session ($self, $name)
{
	return $self->{sessions}{$name} //=
	  Differential::Session->new($self->{server}->node,
		$name, $self->{names}, database => $self->{database});
}

sub sessions ($self)
{
	return @{ $self->{sessions} }{ sort keys %{ $self->{sessions} } };
}

sub busy ($self)
{
	my $sent_at = $self->{sent_at};
	my @busy = sort { $sent_at->{ $a->name } <=> $sent_at->{ $b->name } }
	  grep { $_->is_busy } $self->sessions;

	return @busy;
}

sub run_together ($self)        { return $self->{together} = 1; }
sub is_together  ($self)        { return $self->{together}; }
sub is_stopped   ($self, $name) { return $self->{stopped}{$name}; }

sub wait_of ($self, $session)
{
	return $self->{waits}{ $session->pid }
	  // { event => 'nothing', lock => '' };
}

# A wait behind other notifiers counts, unless they may be waiting for a standby.
sub waits_for_flush ($self, $session)
{
	my $server = $self->{server};
	my $event = $self->wait_of($session)->{event};

	return $event =~ /\A(?:IO:WalSync|LWLock:WALWrite)\z/
	  || $event eq 'Lock:object'
	  && (!$server->needs_standby || $server->controls->flushes_are_held);
}

# Such a notifier has no commit record yet on stock, but may have on ours.  One
# that has been granted the lock since it was stopped is no further for that.
sub is_before_commit_record ($self, $session)
{
	my $wait = $self->{frozen}{ $session->pid } // $self->wait_of($session);

	return $self->waits_for_flush($session) && $wait->{lock};
}

# Whether a sleeping session's wait lasts until another step ends it.  A wait in
# a row's queue is for no real lock, and ends by itself.
sub is_blocked ($self, $session)
{
	my ($event, $lock) = @{ $self->wait_of($session) }{qw(event lock)};

	return !$self->{server}->standby if $event eq 'IPC:SyncRep';
	return $lock || $self->{together} || $event eq 'Lock:object'
	  if $event =~ /\ALock:/;
	return $event =~ /\ABufferPin:/ || $self->waits_for_flush($session);
}

sub restless ($self)
{
	return
	  grep { !$self->{frozen}{ $_->pid } && !$self->is_blocked($_) }
	  $self->busy;
}

sub is_at_rest ($self)
{
	my $server = $self->{server};
	my @pids = ($server->helpers, map { $_->pid } $self->sessions);
	my $look = asleep(@pids) or return 0;

	$_->poll for $self->sessions;
	$self->{waits} = $server->waits(map { $_->pid } $self->busy);
	return 0 if $look ne asleep(@pids);

	my @restless = $self->restless;

	$server->standby->confirm
	  if any { $self->wait_of($_)->{event} eq 'IPC:SyncRep' } @restless;
	return !@restless;
}

sub rest ($self)
{
	return if within_patience(sub () { $self->is_at_rest });
	die 'no rest: ',
	  join(', ',
		map { $_->name . ' stays in ' . $self->wait_of($_)->{event} }
		  $self->restless),
	  "\n";
}

# One that a timer woke just then may hold an LWLock, and must go on.
sub freeze ($self, $session)
{
	my $pid = $session->pid;

	until ($self->{frozen}{$pid})
	{
		kill STOP => $pid;
		await('a session to stop', sub () { state_of($pid) eq 'T' });
		$self->{frozen}{$pid} = $self->wait_of($session);
		next if $self->{server}->is_waiting($pid);
		$self->thaw($session);
		$self->rest;
	}
	return;
}

sub thaw ($self, $session)
{
	kill CONT => $session->pid if delete $self->{frozen}{ $session->pid };
	return;
}

sub stop ($self, $name)
{
	$self->{stopped}{$name} = 1;
	return $self->freeze($self->session($name));
}

sub resume ($self, $name)
{
	my $session = $self->session($name);

	delete $self->{stopped}{$name};
	return if $session->is_busy && !$self->{together};
	return $self->thaw($session);
}

sub start ($self, $name, $text)
{
	$self->{sent_at}{$name} = ++$self->{messages};
	return $self->session($name)->start($text);
}

sub picture ($self)
{
	return join ' ', sort map { $_->{all} } values %{ $self->{waits} };
}

# Let everything happen that can.
sub settle ($self)
{
	my $before;

	$self->rest;
	return if $self->{together};
	$self->freeze($_) for $self->busy;
	do
	{
		$before = $self->picture;
		for my $session (grep { !$self->is_stopped($_->name) } $self->busy)
		{
			$self->thaw($session);
			$self->rest;
			$self->freeze($session) if $session->is_busy;
		}
	} while ($before ne $self->picture);
	return;
}

sub describe_wait ($self, $session)
{
	my $wait = $self->wait_of($session);
	my @blockers = uniq sort map { $self->{names}{$_} // 'a prepared one' }
	  $wait->{blockers} =~ /\d+/g;

	return 'waits' if $self->{together};
	return 'waits for a flush' if $self->waits_for_flush($session);
	return "waits in $wait->{event}" if $wait->{event} !~ /\ALock:/;
	return "waits in $wait->{event} for "
	  . (join(' and ', @blockers) || 'nobody');
}

# What is new, as lines.  A message's results count only when it has ended.
sub news ($self)
{
	my @lines;

	for my $session (grep { !$self->is_stopped($_->name) } $self->sessions)
	{
		my $name = $session->name;

		if ($session->is_busy)
		{
			push @lines, "$name " . $self->describe_wait($session);
			next;
		}
		push @lines, (map { "$name gets $_" } $session->said),
		  map { "$name hears $_" } $session->heard;
		next unless $session->is_gone;
		push @lines, "$name is disconnected";
		delete $self->{sessions}{$name};
	}
	return @lines;
}

# Those that wait go first, or they might get what the others let go of.
sub dismiss ($self)
{
	my @pids = map { $_->pid } $self->busy,
	  grep { !$_->is_busy && !$_->is_gone } $self->sessions;

	kill TERM => @pids;
	kill CONT => @pids;
	$self->{$_} = {} for qw(sessions frozen);
	return await(
		'the sessions to end',
		sub () {
			none { state_of($_) ne 'X' } @pids;
		});
}

1;
