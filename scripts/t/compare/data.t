# Every run starts from the same data, and both sides have the same statistics.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(refused report results script tmp works);
use Test::More;
use Uncontended::Compare::Pilot qw(pilot);
use Uncontended::Compare::Plan  qw(make_plan parse_options);
use Uncontended::Compare::Rig;
use Uncontended::Compare::Measure qw(play_round);

sub rig (@options)
{
	my ($plan, $cells) = make_plan(
		parse_options(
			'--base', $ENV{STOCK_PREFIX},
			'--test', $ENV{PATCHED_PREFIX},
			'--wal-dir', tmp(),
			@options));
	my $rig = Uncontended::Compare::Rig->new($plan, $plan->{workloads}[0], 2);

	$rig->configure({});
	$rig->set_up;
	return $rig;
}

# More rows than ANALYZE reads, so that each sample is different.
script('big.setup.sql', <<'END');
CREATE TABLE big AS SELECT generate_series(1, 100000) n;
ALTER DATABASE postgres SET work_mem = '9MB';
REVOKE TEMP ON DATABASE postgres FROM PUBLIC;
END
my $rig = rig('--workload', script('big.sql', 'DELETE FROM big'));
my ($base, $test) = map { $rig->server($_) } qw(base test);
my $histogram =
  "SELECT histogram_bounds FROM pg_stats WHERE tablename = 'big'";
my $state = q{SELECT count(*), current_setting('work_mem'),
  has_database_privilege('public', 'postgres', 'TEMP') FROM big};

like($base->sql($histogram), qr/\A\{\d+,/, 'tables are analysed');
is($test->sql($histogram), $base->sql($histogram), 'alike on both sides');

my $before = $rig->before_run('base');
$base->sql('DELETE FROM big');
$rig->after_run('base', $before);
is($base->sql($state), '100000|9MB|f',
	"rows come back, with the database's settings and privileges");
is($base->sql($histogram), $test->sql($histogram), 'and its statistics');

$rig = rig(qw(--workload subtransactions));
$base = $rig->server('base');
$rig->before_run('base');
my $lookups =
  "SELECT blks_hit + blks_read FROM pg_stat_slru WHERE name = 'subtransaction';";
my ($first, $rows, $last) = $base->sql(
	"$lookups SELECT count(*) FROM compare_fresh; SELECT pg_stat_force_next_flush(); $lookups"
) =~ /(\d+)/g;
ok($rows == 200_000 && $last - $first >= $rows,
	'on stock, the subtransactions workload looks up every row');
undef $_ for $rig, $base, $test;

script('keys.setup.sql', <<'END');
CREATE TABLE tenant AS SELECT gen_random_uuid() AS id FROM generate_series(1, 9);
CREATE TABLE choice AS SELECT current_setting('work_mem') AS memory;
END
my @keys = ('--workload', script('keys.sql', 'TABLE tenant'));

sub on_each_side ($sql, @options)
{
	my $own = rig(@keys, @options);

	return map { $own->server($_)->sql($sql) } qw(base test);
}

my @tenants = on_each_side('TABLE tenant', qw(--set-test jit=off));
ok( length $tenants[0] && $tenants[0] eq $tenants[1],
	'random keys are the same on both sides');
is_deeply([ on_each_side('TABLE choice', qw(--set-test work_mem=7MB)) ],
	[qw(4MB 7MB)],
	"a set-up that reads one side's own setting runs on each side");

# Each session plans anew for 200 partitions, until its sixth execution.
script('parts.setup.sql', <<'END');
CREATE TABLE reading (sensor int, at int, PRIMARY KEY (sensor, at)) PARTITION BY RANGE (at);
SELECT format('CREATE TABLE reading_%s PARTITION OF reading FOR VALUES FROM (%s) TO (%s)', p, p, p + 1)
FROM generate_series(0, 199) p \gexec
INSERT INTO reading SELECT s, a FROM generate_series(1, 50) s, generate_series(0, 199) a;
END
$rig = rig(qw(-M prepared --workload), script('parts.sql', <<'END'));
\set sensor random(1, 50)
SELECT count(*) FROM reading WHERE sensor = :sensor;
END
{
	my ($clients, $run_trial, $trial) =
	  (8, \&Uncontended::Compare::Pilot::trial);

	no warnings 'redefine';    ## no critic (ProhibitNoWarnings)
	local *Uncontended::Compare::Pilot::trial =
	  sub (@args) { $trial = $run_trial->(@args) };
	my $warm_up = pilot($rig, 'base', $clients, 0.1)->{warm_up_s};

	cmp_ok(
		$trial->{log}->count(0, $trial->{ready} + $warm_up),
		'>=',
		6 * $clients,
		'on many partitions, the warm-up holds six executions for each session'
	);
}

# Rounds that shared a server would share its luck with memory.
{
	my %starts;
	my $cell = {
		clients => 1,
		runs => [],
		size => {
			turns => 1,
			seconds => 0.05,
			lead_in_s => 0,
			share => 1,
			writing_share => 0,
			warm_up_s => { base => 0 }
		}
	};

	for my $round (1 .. 2)
	{
		$rig->warm_buffers;
		play_round($rig, $cell, $round, 'base');
		$starts{ $rig->server('base')->pid }++;
	}
	is(scalar keys %starts, 2, 'each round has newly started servers');
}
undef $rig;

script('queue.setup.sql',
	'CREATE TABLE todo AS SELECT generate_series(1, 40) n;');
my @queue = (
	'--workload',
	script(
		'queue.sql',
		'DELETE FROM todo WHERE n = (SELECT n FROM todo FOR UPDATE SKIP LOCKED LIMIT 1)'
	));

my $run = works(
	[ @queue, qw(--sessions cold --time 0.5) ],
	'a queue that runs dry is no error');
like(
	report($run),
	qr/too unsteady to judge, because the workload runs out of rows/,
	'but gets no verdict');
like(
	report(works([ @queue, qw(--time 0.3) ], 'nor is it on warm sessions')),
	qr/runs out of rows/,
	'which find it empty');

done_testing();
