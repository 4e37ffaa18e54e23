package Differential::Run;

# One run of a schedule on one server: what each step does, and what came of it.
#
# A schedule has a step on each line.  Indented lines are ignored, and so are
# those that begin with "#".
#
#   database rows      comes first, and picks the tables: rows, jobs or shop
#   s1: SQL            session s1 sends one message; with \bind and values at
#                      its end, it is an unnamed statement
#   cancel s1          signals that session's backend, as do terminate, stop
#                      and resume
#   an hour passes     moves the server's clock; timeouts and deadlock checks
#                      come only then
#   flush is held      no WAL flush ends until "flush ends"
#   standby is required, standby is optional
#                      sets or clears synchronous_standby_names
#   standby comes, standby goes
#                      the standby confirms WAL to a real WAL sender, and
#                      stores none
#   all run at once    from here on, sessions that are woken race each other
#
# Our notifier waits for earlier ones after its commit record, so we hold a
# cancel or timeout back from stock's until it has its commit record too.  No
# hour passes while such a notifier has a signal to answer and another session
# is stopped.  No session is terminated while it waits for a flush, and none is
# stopped while a standby is required.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Differential::Cast;
use Differential::Processes qw(within_patience);
use List::Util              qw(all none pairs);
use POSIX                   qw(SIGALRM SIGINT SIGTERM);

# A schedule's first step names its database.
sub new ($class, $server, $first)
{
	my ($database) = $first =~ /\Adatabase (\w+)\z/
	  or die "a schedule begins with \"database NAME\", not \"$first\"\n";

	$server->reset_database($database);
	return bless {
		server => $server,
		database => $database,
		cast => Differential::Cast->new($server, $database),
		record => [ { step => $first, news => [], busy => [] } ],
	}, $class;
}

sub cast   ($self) { return $self->{cast}; }
sub server ($self) { return $self->{server}; }

# For each step so far: { step, news, busy }.
sub record ($self) { return @{ $self->{record} }; }

sub is_held ($self)
{
	return $self->{server}->controls->flushes_are_held;
}

# Here is the one difference that we allow ourselves.  Behind another notifier's
# flush, ours may have its commit record already, and a signal then acts as it
# does on any commit that waits for its flush.  To learn how that is, we keep
# the signal from a notifier that is not so far until it is.
sub signal ($self, $session, $number)
{
	$self->{signalled}{ $session->name } = 1;
	return $self->{server}->controls->signal_at_commit($session->pid, $number)
	  if $self->{cast}->is_before_commit_record($session);
	return kill $number, $session->pid;
}

sub pass_an_hour ($self)
{
	$self->{server}->controls->move_clock(3600);
	$self->signal($_, SIGALRM) for $self->{cast}->sessions;
	return;
}

# Which waiter would make the next flush is open, so none of them is left to.
sub release_flush ($self)
{
	$self->{server}->release_flush;
	$self->{server}->flush_all unless $self->{cast}->is_together;
	return;
}

# Stopping a notifier would draw its flush out past "flush ends".  Those behind
# it would then wait for it on stock, and for the standby on ours.
sub may_stop ($self, $name)
{
	my $cast = $self->{cast};

	return !$cast->is_stopped($name)
	  && !($self->{server}->needs_standby
		&& $cast->waits_for_flush($cast->session($name)));
}

# A signal that was kept from stock's notifier would also keep it waiting for good
# behind one that is stopped.  Ours gives up that wait as time passes.
sub may_pass_an_hour ($self)
{
	my $cast = $self->{cast};
	my @running = grep { !$cast->is_stopped($_->name) } $cast->busy;

	return 1 if @running == $cast->busy;
	return
	  none { $self->{signalled}{ $_->name } && $cast->waits_for_flush($_) }
	  @running;
}

# Each kind of step: whether it can be taken now, and how.
sub kinds ($self)
{
	my ($cast, $server) = @$self{qw(cast server)};

	return (
		qr/(s\d+): (.+)/ => [
			sub ($name, $) {
				!$cast->session($name)->is_busy && !$cast->is_stopped($name);
			},
			sub ($name, $text) {
				delete $self->{signalled}{$name};
				$cast->start($name, $text);
			}
		],
		qr/cancel (s\d+)/ => [
			sub ($name) { $cast->session($name)->is_busy },
			sub ($name) { $self->signal($cast->session($name), SIGINT) }
		],
		qr/terminate (s\d+)/ => [
			sub ($name) {
				!$cast->is_stopped($name)
				  && !$cast->waits_for_flush($cast->session($name));
			},
			sub ($name) { kill SIGTERM, $cast->session($name)->pid }
		],
		qr/stop (s\d+)/ => [
			sub ($name) { $self->may_stop($name) },
			sub ($name) { $cast->stop($name) }
		],
		qr/resume (s\d+)/ => [
			sub ($name) { $cast->is_stopped($name) },
			sub ($name) { $cast->resume($name) }
		],
		qr/an hour passes/ => [
			sub (@) { $self->may_pass_an_hour },
			sub (@) { $self->pass_an_hour }
		],
		qr/flush is held/ =>
		  [ sub (@) { !$self->is_held }, sub (@) { $server->hold_flush } ],
		qr/flush ends/ =>
		  [ sub (@) { $self->is_held }, sub (@) { $self->release_flush } ],
		qr/standby is required/ => [
			sub (@) { !$server->needs_standby && !$cast->busy },
			sub (@) { $server->require_standby(1) }
		],
		qr/standby is optional/ => [
			sub (@) { $server->needs_standby },
			sub (@) { $server->require_standby(0) }
		],
		qr/standby comes/ =>
		  [ sub (@) { !$server->standby }, sub (@) { $server->add_standby } ],
		qr/standby goes/ => [
			sub (@) { $server->standby },
			sub (@) { $server->remove_standby }
		],
		qr/all run at once/ =>
		  [ sub (@) { !$cast->busy }, sub (@) { $cast->run_together } ]);
}

# A function that takes the step, or nothing if it cannot be taken now.
sub action ($self, $step)
{
	for (pairs $self->kinds)
	{
		my ($pattern, $kind) = @$_;
		my @words = $step =~ /\A$pattern\z/ or next;

		return unless $kind->[0]->(@words);
		return sub () { $kind->[1]->(@words) };
	}
	die "\"$step\" is no step; see scripts/t/lib/Differential/Run.pm\n";
}

sub busy_names ($self)
{
	return map { $_->name } $self->{cast}->busy;
}

# Take a step if it can be taken, and return its record.  $model is the record of
# the same step on stock, if there is one.  When all run at once, ours is given
# time to get as far as that, since a row's queue has short timers of its own.
sub take ($self, $step, $model = undef)
{
	my $cast = $self->{cast};
	my $action = $self->action($step) or return;
	my %may_wait = map { $_ => 1 } $model ? @{ $model->{busy} } : ();

	$action->();
	$self->{server}->standby->confirm if $step eq 'standby comes';
	within_patience(
		sub () {
			$cast->settle;
			return 1 unless $model && $cast->is_together;
			return all { $may_wait{$_} } $self->busy_names;
		});
	$self->{server}->standby->confirm if $self->{server}->standby;
	push @{ $self->{record} },
	  {
		step => $step,
		news => [ $cast->news ],
		busy => [ $self->busy_names ]
	  };
	return $self->{record}[-1];
}

# Let what has begun to commit do so.
sub wind_down ($self)
{
	$self->take($_)
	  for 'flush ends', 'standby is optional',
	  map { 'resume ' . $_->name } $self->{cast}->sessions;
	return;
}

# End the sessions, leave the server ready for another run, and return the last
# record, which has the final rows.
sub finish ($self)
{
	my $server = $self->{server};

	$server->release_flush if $self->is_held;
	$self->{cast}->dismiss;
	$server->remove_standby if $server->standby;
	$server->require_standby(0) if $server->needs_standby;
	$server->controls->forget_signals;
	push @{ $self->{record} },
	  { step => 'end', news => [ $server->final_rows($self->{database}) ] };
	return $self->{record}[-1];
}

1;
