package Uncontended::Compare::Cold;

# Measuring a cell on cold sessions: each run is one short pgbench, from its
# first transaction to its last.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use List::Util                 qw(max min);
use Uncontended::Compare::Room qw(WAL_BUDGET);
use Uncontended::Compare::Run
  qw(latency_figures least_writing_share noise_figures);
use Uncontended::Compare::Waits qw(sample_waits);
use Uncontended::Sys::Cpu       qw(machine_times);

sub new ($class, $rig, $cell)
{
	return bless { rig => $rig, cell => $cell, writing_share => 0 }, $class;
}

# One run on one side; see Uncontended::Server::Pgbench::drive.
sub drive ($self, $side, $size)
{
	my $rig = $self->{rig};
	my ($server, $workload) = ($rig->server($side), $rig->{workload});
	my $before = $rig->before_run($side);
	my ($usage, $machine) = (scalar $server->usage, machine_times());
	my $run =
	  $rig->driver($side)->drive($server, $workload, $self->{cell}{clients},
		$size, $rig->{scratch});
	my $now = machine_times();

	$run->{server_cpu_s} = $server->usage->{cpu_s} - $usage->{cpu_s}
	  if $usage;
	my $after = $rig->after_run($side, $before);
	my $xids = $after->{xids} - $before->{xids};

	$self->{writing_share} = max($self->{writing_share},
		least_writing_share($xids, $run->{transactions}));
	my @scripts = @{ delete $run->{by_script} // [] };

	return {
		%$run,
		latency_figures($workload, $run->{tps}, @scripts),
		noise_figures(
			{ map { $_ => $now->{$_} - $machine->{$_} } keys %$now },
			$usage && $run->{server_cpu_s} + $run->{driver_cpu_s}),
		wal_bytes => $after->{wal_bytes} - $before->{wal_bytes},
		$rig->data($side)
		? (xids => $xids, writing_share => $self->{writing_share})
		: (),
	};
}

# Transactions a second, WAL bytes a transaction and seconds to connect, from
# ever longer runs.  The rate leaves out each client's first transaction, which
# is far slower.
sub probe ($self)
{
	my ($rig, $clients) = ($self->{rig}, $self->{cell}{clients});
	my $connecting;
	my $timed = sub ($each) {
		my $run = $self->drive('base', { each => $each });

		$connecting = $run->{connect_s} // 0;

		# What is not put back must happen to both sides alike.
		$self->drive('test', { each => $each })
		  if $run->{wal_bytes}
		  && $rig->data('base')
		  && !$rig->data('base')->is_put_back;
		return ($run->{transactions} / $run->{tps}, $run->{wal_bytes});
	};
	my ($each, $first, $wal) = (1, $timed->(1));
	my $took = $first;

	while ($each == 1 || $took - $first < 0.15 && $wal < WAL_BUDGET / 8)
	{
		my $growth = min(0.25 / max($took - $first, $first / 10),
			WAL_BUDGET / 4 / max(1, $wal));

		$each *= max(2, min(50, int $growth));
		($took, $wal) = $timed->($each);
	}
	return ($clients * ($each - 1) / max($took - $first, $took / 10),
		$wal / $clients / $each, $connecting);
}

# A run lasts a fixed time.  If it writes much WAL it does a fixed amount of
# work instead, so that both sides stay within the recycled segments.  So it
# does if connecting is slow, since pgbench counts that against the time.
sub choose_size ($self, $seconds)
{
	my $clients = $self->{cell}{clients};
	my ($tps, $wal, $connecting) = $self->probe;
	my $heavy = $tps * $wal * $seconds > WAL_BUDGET / 32;
	my $timed =
	  !$heavy && $connecting < $seconds / 4 && $seconds == int $seconds;

	($tps, $wal) = $self->probe if $heavy && $self->{rig}->fill_wal_pools;

	# Allow for headers, or 1 MB records would not come out even.
	my $each = max(1,
		int min($tps * $seconds, 1.01 * WAL_BUDGET / max(1, $wal)) /
		  $clients);

	return {
		expected => $each * $clients,
		$timed ? (seconds => $seconds) : (each => $each)
	};
}

# Give the cell its size and its waits.
sub prepare ($self, $seconds)
{
	my ($rig, $cell) = @$self{qw(rig cell)};

	$cell->{size} //= $self->choose_size($seconds);
	$rig->fill_wal_pools
	  if grep { $_->{wal_bytes} > WAL_BUDGET / 32 } @{ $cell->{runs} };

	# Watch the waits during the warm-up, where watching does no harm.
	for my $side (qw(base test))
	{
		$cell->{waits}{$side} = sample_waits($rig->server($side),
			sub () { $self->drive($side, $cell->{size}) });
	}
	return;
}

# Returns a run for each side, in this order.
sub round ($self, $, @order)
{
	return map { $self->drive($_, $self->{cell}{size}) } @order;
}

1;
