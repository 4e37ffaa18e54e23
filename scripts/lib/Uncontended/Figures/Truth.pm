package Uncontended::Figures::Truth;

# Whether pgbench-compare tells the truth, tried on one build against itself.
#
# Each function takes an installation and a folder for its comparisons, and
# returns rows for Uncontended::Figures::Rows.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Time::HiRes                   qw(time);
use Uncontended::Compare::Measure qw(measure);
use Uncontended::Compare::Plan    qw(make_plan parse_options);
use Uncontended::Compare::Results;
use Uncontended::Compare::Rig;
use Uncontended::Compare::Stats   qw(mean);
use Uncontended::Compare::Summary qw(is_judged);
use Uncontended::Figures::Rows    qw(print_rows row_of);
use Uncontended::Server::ScriptFiles;
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Cpu       qw(cpu_count);
use Uncontended::Sys::Run       qw(try_run);

our @EXPORT_OK = qw(truth_rows);

# The options are words, as on a command line; paths follow them.
sub plan_of ($prefix, $options, @paths)
{
	return make_plan(
		parse_options(
			'--base', $prefix, '--test', $prefix,
			split(' ', $options), @paths));
}

# Returns the measured cells.
sub compare ($prefix, $dir, @options)
{
	my $results =
	  Uncontended::Compare::Results->create($dir, plan_of($prefix, @options));

	measure($results);
	return $results->cells;
}

# What one pgbench of 30 seconds reports as its progress in the last 20.
sub steady_rate ($plan, $cells)
{
	my ($cell, $workload) = ($cells->[0], $plan->{workloads}[0]);
	my $rig =
	  Uncontended::Compare::Rig->new($plan, $workload, $cell->{clients});

	$rig->configure($cell->{settings});
	$rig->set_up;

	my $server = $rig->server('base');
	my $scripts =
	  Uncontended::Server::ScriptFiles->new($server, $rig->{scratch},
		$workload->parts);
	my ($ok, undef, $progress) = try_run(
		[
			"$plan->{base}{prefix}/bin/pgbench",
			qw(--no-vacuum --time=30 --progress=5 --protocol=prepared),
			"--client=$cell->{clients}",
			'--jobs=' . cpu_count(),
			$scripts->options,
			$server->conninfo
		],
		$server->client_env);
	my (undef, undef, @rates) = $progress =~ /^progress: \S+ s, (\S+) tps/mg;

	$server->failed('pgbench failed', $progress) unless $ok;
	return mean(@rates);
}

sub rate_rows ($prefix, $out)
{
	my $options = '--workload many-partitions --clients 16 --rounds 3';
	my $steady = steady_rate(plan_of($prefix, $options));
	my ($cell) = compare($prefix, "$out/rate", $options);

	return [
		"tps on 200 partitions: a plain pgbench's steady rate, and ours",
		[$steady],
		[ mean(map { $cell->{summary}{$_}{tps} } qw(base test)) ]
	];
}

# Warm runs are shorter, to leave time for their warm-ups.
sub width_rows ($prefix, $out)
{
	my %how =
	  (cold => '--rounds 10 --time 1', warm => '--rounds 10 --time 0.6');
	my @rows;

	for my $workload (qw(select-only tpcb-like))
	{
		my @sides = map {
			my $began = time;
			my ($cell) = compare($prefix, "$out/$workload-$_",
				"--workload $workload --sessions $_ $how{$_}");

			[
				{
					seconds => time - $began,
					width => 100 *
					  log($cell->{summary}{high} / $cell->{summary}{low})
				}
			]
		} qw(cold warm);

		push @rows,
		  row_of("$workload, cold and warm: the interval's width, %",
			'width', @sides),
		  row_of("$workload, cold and warm: seconds taken", 'seconds',
			@sides);
	}
	return @rows;
}

sub chance_rows ($prefix, $out)
{
	my @summaries = map { $_->{summary} } compare(
		$prefix,
		"$out/chance",
		'--workload select-only --workload select-only-prepared --scale 1 --rounds 3 --time 0.2 --clients '
		  . join ',',
		1 .. 20);
	my $row = sub ($title, @some) {
		[
			"one build against itself: cells, and $title",
			[ scalar @summaries ],
			[ scalar @some ]
		]
	};

	return $row->(
		'verdicts',
		grep { $_->{verdict} =~ /\A(?:faster|slower)\z/ } @summaries),
	  $row->('those not judged', grep { !is_judged($_) } @summaries);
}

sub slowed_rows ($prefix, $out)
{
	my ($cell) = compare(
		$prefix,
		"$out/slowed",
		'--clients 2 --set-base bench.rows=9500 --set-test bench.rows=10000 --workload',
		root() . '/scripts/workloads/adjustable.sql');
	my %runs;

	push @{ $runs{ $_->{side} } }, $_ for @{ $cell->{runs} };
	return row_of(
		"tps, with test slowed by 5% on purpose: \"$cell->{summary}{verdict}\"",
		'tps', @runs{qw(base test)});
}

sub truth_rows ($prefix, $out)
{
	return print_rows('pgbench-compare',
		map { $_->($prefix, $out) } \&rate_rows,
		\&width_rows, \&chance_rows, \&slowed_rows);
}

1;
