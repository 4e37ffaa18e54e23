package Uncontended::Compare::Run;

# One side's part of a round: a warm-up, then one or more turns, between which
# its driver and its server's writers are stopped.  On cold sessions there is
# one turn, and the warm-up is measured with it.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use List::Util                  qw(max sum0);
use POSIX                       qw(ceil);
use Time::HiRes                 qw(time);
use Uncontended::Compare::Pilot qw(least_writing_share);
use Uncontended::Compare::Pairs qw(latency_percentiles);
use Uncontended::Server::Load;
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Cpu     qw(machine_times);

# Connect and warm up.
sub start ($class, $rig, $side, $cell)
{
	my ($server, $size) = ($rig->server($side), $cell->{size});
	my $self = bless {
		rig => $rig,
		side => $side,
		server => $server,
		size => $size,
		clients => $cell->{clients},
		writers => []
	}, $class;

	$self->{writers} = [ $server->writers ] if $size->{turns} > 1;
	$self->{before} = $rig->before_run($side);
	@$self{qw(first machine_before)} = ($self->usage, machine_times())
	  if $rig->is_cold;
	$self->{load} =
	  Uncontended::Server::Load->start($rig->driver($side), $server,
		$rig->{workload}, $cell->{clients}, $size->{share}, $rig->{scratch});
	$self->{load}->work($size->{warm_up_s}{$side});
	$self->{load}->signal('STOP') if $size->{turns} > 1;
	$self->{warm} = $server->counters;
	kill 'STOP', @{ $self->{writers} };
	$self->{first} //= $self->usage;
	return $self;
}

sub usage ($self)
{
	return {
		at => time,
		driver_s => $self->{load} ? $self->{load}->cpu_seconds : 0,
		server => scalar $self->{server}->usage
	};
}

sub take_turn ($self)
{
	my ($load, $size) = @$self{qw(load size)};
	my $machine = $self->{machine_before} // machine_times();
	my %window = (resumed => $size->{turns} > 1 ? time : 0);

	kill 'CONT', @{ $self->{writers} };
	$load->signal('CONT');
	$load->work($size->{lead_in_s});
	$window{from} = time;
	$load->work($size->{seconds} / $size->{turns});
	$window{to} = time;
	$load->signal('STOP') if $size->{turns} > 1;
	kill 'STOP', @{ $self->{writers} };

	my $now = machine_times();
	$self->{machine}{$_} += $now->{$_} - $machine->{$_} for keys %$now;
	push @{ $self->{windows} }, \%window;
	$self->{last} = $self->usage if @{ $self->{windows} } == $size->{turns};
	return $self;
}

# The rate of the second half over that of the first.
sub drift ($log, @windows)
{
	if (@windows == 1)
	{
		my $middle = ($windows[0]{from} + $windows[0]{to}) / 2;

		@windows = (
			{ %{ $windows[0] }, to => $middle },
			{ %{ $windows[0] }, from => $middle });
	}
	my ($early, $late) =
	  map { $log->rate(@$_) } [ splice @windows, 0, @windows / 2 ], \@windows;

	return $early && $late ? (drift => $late / $early) : ();
}

# From Uncontended::Server::Log::by_script.  A mix gets figures for each script too.
sub latency_figures ($workload, $tps, @scripts)
{
	my @parts = $workload->parts;
	my $total = sum0 map { $_->{count} } @scripts;
	my $figures = sub ($script) {
		return {
			tps => $tps * $script->{count} / $total,
			latency_percentiles($script)
		};
	};

	$scripts[$_] //= { count => 0, latencies => [] } for keys @parts;
	return latency_percentiles(@scripts) if @parts == 1 || !$total;
	return latency_percentiles(@scripts),
	  scripts => [ map { $figures->($_) } @scripts ];
}

# CPU time and context switches, of which the measured transactions get $part.
# A running server's are unknown, and then so is other programs' share.
sub usage_figures ($self, $part)
{
	my ($first, $last, $machine) = @$self{qw(first last machine)};
	my $driver_s = $last->{driver_s} - $first->{driver_s};
	my %figures = (
		driver_cpu_s => $part * $driver_s,
		%$machine{qw(capacity_s steal_s)});

	return %figures unless $last->{server};

	my $server_s = $last->{server}{cpu_s} - $first->{server}{cpu_s};
	my ($then, $now) = map { $_->{server}{switches} } $first, $last;

	return (
		%figures,
		server_cpu_s => $part * $server_s,
		context_switches => int $part *
		  sum0(map { max(0, $now->{$_} - ($then->{$_} // 0)) } keys %$now),
		foreign_s => max(0, $machine->{busy_s} - $driver_s - $server_s));
}

# The WAL and the transaction IDs of the measured transactions, from what the
# whole run $used.
sub write_figures ($self, $log, $used, $transactions)
{
	my ($before, $warm) = @$self{qw(before warm)};
	my $part = $transactions / max(1, $log->count($warm->{at}));
	my %warm_up =
	  map { $_ => $warm->{$_} - $before->{$_} } qw(wal_bytes xids);
	my %figures = map { $_ => int $part * ($used->{$_} - $warm_up{$_}) + 0.5 }
	  keys %warm_up;

	# Others may be writing to a server that we only read.
	return %figures{'wal_bytes'} unless $self->{rig}->data($self->{side});
	return %figures,
	  writing_share => max(
		$self->{size}{writing_share},
		least_writing_share(
			$warm_up{xids} - $self->{clients},
			$log->count(0, $warm->{at})));
}

# End the sessions and put the data back.  Returns the run.
sub finish ($self)
{
	my ($rig, @windows) = ($self->{rig}, @{ $self->{windows} });

	kill 'CONT', splice @{ $self->{writers} };
	my $end = $self->{load}->finish;
	my $log = delete $end->{log};
	my $used = $rig->after_run($self->{side}, $self->{before});

	$windows[0]{from} = $log->began // $windows[0]{from} if $rig->is_cold;

	# After a stall, the transactions that were under way are all there is.
	$windows[-1]{to} = $used->{at} unless $log->rate(@windows);
	my $tps = $log->rate(@windows)
	  or fail(
		"no transaction succeeded in a run of the $self->{side} side",
		'Give it longer with --time, or loosen --rate, --latency-limit or --max-tries.'
	  );
	my @scripts = $log->by_script(@windows);
	my $transactions = int 0.5 + sum0 map { $_->{count} } @scripts;
	my $limit = $rig->{workload}{latency_limit};
	my $late =
	  $limit && grep { $_ > $limit } map { @{ $_->{latencies} } } @scripts;

	return {
		%$end,
		tps => $tps,
		transactions => $transactions,
		$late ? (late => int $late / $self->{size}{share}) : (),
		$log->troubles(@windows),
		$rig->is_cold ? () : drift($log, @windows),
		latency_figures($rig->{workload}, $tps, @scripts),
		$self->usage_figures(
			$transactions / max(
				$transactions,
				$log->count(map { $_->{at} } @$self{qw(first last)}))),
		$self->write_figures($log, $used, $transactions),
	};
}

# sysbench keeps no log, so its own report is the run.  It counts whole seconds.
sub by_sysbench ($rig, $side, $cell)
{
	my $server = $rig->server($side);
	my $before = $server->usage;
	my $run =
	  $rig->driver($side)
	  ->drive($server, $rig->{workload},
		$cell->{clients}, ceil($rig->{plan}{time}));

	$run->{server_cpu_s} = $server->usage->{cpu_s} - $before->{cpu_s}
	  if $before;
	return { %$run, wal_bytes => 0 };
}

sub DESTROY ($self)
{
	kill 'CONT', @{ $self->{writers} };
	return;
}

1;
