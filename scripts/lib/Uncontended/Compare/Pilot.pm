package Uncontended::Compare::Pilot;

# Trial runs that show how long sessions take to get warm, and from them the
# shape of a cell's rounds.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                  qw(first max min);
use Uncontended::Compare::Room  qw(WAL_BUDGET);
use Uncontended::Compare::Run   qw(latency_figures least_writing_share);
use Uncontended::Compare::Waits qw(sample_waits);
use Uncontended::Server::Load;

our @EXPORT_OK = qw(pilot shape);

# A prepared statement gets its lasting plan on its sixth execution.
my $warm_after = 7;
my $longest_trial = 20;
my $shortest_turn = 0.1;

# Enough logged transactions that sampling adds little to the interval.
my $samples = 60_000;

sub trial ($rig, $side, $clients, $seconds)
{
	my $server = $rig->server($side);
	my $before = $rig->before_run($side);
	my $load = Uncontended::Server::Load->start($rig->driver($side), $server,
		$rig->{workload}, $clients, 1, $rig->{scratch});

	$load->work($seconds / 2);
	my $waits = sample_waits($server, sub () { $load->work($seconds / 2) });
	my $log = $load->finish->{log};
	my $after = $rig->after_run($side, $before);

	return {
		log => $log,
		ready => $load->{ready},
		seconds => $seconds,
		waits => $waits,
		map { $_ => $after->{$_} - $before->{$_} } qw(wal_bytes xids)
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

# Returns a side's { warm_up_s, tps, p50_ms, p99_ms, wal_per_s, writing_share,
# waits }.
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
		warm_up_s => $warm_up,
		tps => max($log->count($warm{from}), 1) / ($seconds - $warm_up),
		p50_ms => 0,
		p99_ms => 0,
		latency_figures($rig->{workload}, 0, $log->by_script(\%warm)),
		wal_per_s => $trial->{wal_bytes} / $seconds,
		writing_share => least_writing_share($trial->{xids}, $log->count),
		waits => $trial->{waits},
	};
}

# A cell's size from both sides' pilots: each side's { warm_up_s }, the
# { seconds } that are measured, the { turns } that they come in, the
# { lead_in_s } of a turn, and the { share } of transactions to log.
sub shape ($base, $test, $time, $may_take_turns)
{
	my ($most, $least) = map {
		my $pick = $_;
		sub ($key) { $pick->($base->{$key}, $test->{$key}) }
	} \&max, \&min;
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
		expected => int $seconds * $base->{tps},
		wal_bytes => int $wal_rate * $seconds,
		writing_share => $least->('writing_share'),
	};
}

1;
