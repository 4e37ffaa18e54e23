package Uncontended::Compare::Pilot;

# Trial runs that show how long sessions take to get warm and what they wait for,
# and from them the shape of a cell's rounds.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                  qw(first max min sum0);
use Time::HiRes                 qw(sleep);
use Uncontended::Compare::Room  qw(WAL_BUDGET);
use Uncontended::Compare::Pairs qw(latency_percentiles);
use Uncontended::Server::Load;
use Uncontended::Sys::Child;

our @EXPORT_OK = qw(pilot sample_waits shape least_writing_share);

# A prepared statement gets its lasting plan on its sixth execution.
my $warm_after = 7;
my $longest_trial = 20;
my $shortest_turn = 0.1;

# Enough logged transactions that sampling adds little to the interval.
my $samples = 60_000;

# Running sessions count as "CPU", so that the shares have a denominator.
# NOTIFY's lock is on an object numbered 0.
my $sampler = <<'END';
SELECT 'sample ' || coalesce(wait_event_type || ':' || wait_event, 'CPU')
  || CASE WHEN wait_event IS DISTINCT FROM 'object' THEN ''
          WHEN pid IN (SELECT pid FROM pg_locks WHERE NOT granted AND objid <> 0)
          THEN ' (not NOTIFY)' ELSE '' END
FROM pg_stat_activity
WHERE state = 'active' AND pid <> pg_backend_pid()
  AND application_name <> 'psql' AND backend_type = 'client backend'
  AND wait_event IS DISTINCT FROM 'ClientRead'
UNION ALL SELECT 'looked'
\watch 0.01
END

# What sessions wait for during some work: { event => share of the samples }.
sub sample_waits ($server, $work)
{
	my $admin = $server->admin;
	my $psql = Uncontended::Sys::Child->new($admin->psql_command({}),
		$admin->client_env, input => $sampler);
	my %count;

	sleep 0.005 while $psql->is_running && $psql->output !~ /^looked$/m;
	$work->();

	$count{$_}++ for $psql->output =~ /^sample (.+)\n/mg;
	my $total = sum0(values %count);
	return { map { $_ => $count{$_} / $total } keys %count };
}

sub trial ($rig, $side, $clients, $seconds)
{
	my $server = $rig->server($side);
	my $before = $rig->before_run($side);
	my $load = Uncontended::Server::Load->start($rig->driver($side), $server,
		$rig->{workload}, $clients, 1, $rig->{scratch});

	$load->work($seconds / 2);
	my $waits = sample_waits($server, sub () { $load->work($seconds / 2) });
	my $log = $load->finish->{log};

	return {
		%{ $rig->after_run($side, $before) },
		log => $log,
		ready => $load->{ready},
		seconds => $seconds,
		waits => $waits
	};
}

# The transactions that ended between two fractions of a trial.
sub count ($trial, $from, $to)
{
	return $trial->{log}
	  ->count($from && $trial->{ready} + $from * $trial->{seconds},
		$trial->{ready} + $to * $trial->{seconds});
}

# By how much a trial was too short; 1 or less if it was long enough.
sub shortfall ($trial, $needed, $may_wait_for_rate)
{
	my ($third, $fourth) = (count($trial, 0.5, 0.75), count($trial, 0.75, 1));
	my $early = count($trial, 0, 0.75);

	return 1 if $trial->{wal_bytes} > WAL_BUDGET / 3;
	return max(2, min(8, 1.2 * $needed / max(1, $early))) if $early < $needed;
	return $may_wait_for_rate
	  && $fourth > 1.15 * $third + 3 * sqrt $third ? 2 : 1;
}

sub warm_up_fraction ($trial, $needed)
{
	my $steady = 4 * count($trial, 0.75, 1);
	my $is_warm = sub ($at) {
		return count($trial, 0, $at) >= $needed
		  && 4 * count($trial, $at, $at + 0.25) >= 0.95 * $steady;
	};

	return (first { $is_warm->($_) } map { $_ / 8 } 1 .. 5) // 0.75;
}

# The WAL that a side writes in a second at its fastest.  The trial's mean would
# be too low, since a side that uses up its recycled segments slows down.
sub peak_wal_rate ($trial)
{
	my @times = map { $trial->{ready} + $_ / 8 * $trial->{seconds} } 0 .. 8;
	my @rates = map {
		$trial->{log}->rate({ from => $times[ $_ - 1 ], to => $times[$_] })
	} 1 .. 8;

	return max(@rates) * $trial->{wal_bytes} / max(1, $trial->{log}->count);
}

# The share of transactions that write is surely no lower than this.
sub least_writing_share ($xids, $transactions)
{
	return max(0, $xids - 3 * sqrt max(0, $xids)) / max(1, $transactions);
}

# Returns a side's { connecting_s, warm_up_s, tps, p50_ms, p99_ms, wal_per_s,
# writing_share, waits }.
sub pilot ($rig, $side, $clients, $time)
{
	my $first = min(1, max(0.3, $time));
	my $needed = $warm_after * $clients;
	my $trial = trial($rig, $side, $clients, $first);

	while (
		(   my $factor =
			shortfall($trial, $needed, $trial->{seconds} < 4 * $first)) > 1)
	{
		last if $trial->{seconds} >= $longest_trial;
		$trial = trial($rig, $side, $clients,
			min($longest_trial, $factor * $trial->{seconds}));
	}

	my ($log, $seconds) = @$trial{qw(log seconds)};
	my $warm_up = $seconds * warm_up_fraction($trial, $needed);
	my %warm = (from => $trial->{ready} + $warm_up, to => 'Inf');

	return {
		connecting_s => max(0, ($log->began // 0) - $trial->{ready}),
		warm_up_s => $warm_up,
		tps => max($log->count($warm{from}), 1) / ($seconds - $warm_up),
		p50_ms => 0,
		p99_ms => 0,
		latency_percentiles($log->by_script(\%warm)),
		wal_per_s => peak_wal_rate($trial),
		writing_share => least_writing_share($trial->{xids}, $log->count),
		waits => $trial->{waits},
	};
}

# A cell's size from both sides' pilots: each side's { warm_up_s }, the
# { seconds } that are measured, the { turns } that they come in, the
# { lead_in_s } of a turn, and the { share } of transactions to log.
sub shape ($base, $test, $time, $may_take_turns)
{
	my $most = sub ($key) { max($base->{$key}, $test->{$key}) };
	my $least = sub ($key) { min($base->{$key}, $test->{$key}) };
	my $wal_rate = $most->('wal_per_s');

	# Sides that are alike get the same warm-up, lest it make the difference.
	my $alike = $most->('tps') < 1.5 * $least->('tps');
	my %warm_up = (base => $base->{warm_up_s}, test => $test->{warm_up_s});
	@warm_up{qw(base test)} = ($most->('warm_up_s')) x 2 if $alike;

	my $room = WAL_BUDGET / max(1, $wal_rate) - $most->('warm_up_s');
	my $seconds = max(
		min($time, max(0.2, $room)),
		2 * $most->('p50_ms') / 1000,
		min(60, 8 / $least->('tps')));
	my $turn = max($shortest_turn, 20 * $most->('p99_ms') / 1000);
	my $turns = $may_take_turns ? max(1, int $seconds / $turn + 1e-9) : 1;

	return {
		warm_up_s => \%warm_up,
		seconds => $seconds,
		turns => $turns,
		lead_in_s => $turns > 1 ? $turn / 10 : 0,
		share => min(
			1,
			$samples / $seconds / $least->('tps'),
			10 * $samples / $seconds / $most->('tps')),
		wal_bytes => int $wal_rate * $seconds,
		writing_share => $least->('writing_share'),
	};
}

1;
