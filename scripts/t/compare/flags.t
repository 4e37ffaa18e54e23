# pgbench's own flags, a simulated flush, and sessions beside the clients.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun
  qw(eventually refused report results script their_server works);
use Test::More;
use Uncontended::Server::Beside;
use Uncontended::Server::Pgbench;
use Uncontended::Sys::Files qw(read_file);

sub summary ($run)
{
	return results($run->{dir})->{cells}[0]{summary};
}

my $who = script('who@home.sql',
	"SELECT 1 / (current_user = 'clerk' AND current_database() = 'o''hare')::int"
);
my $run = works(
	[
		'-f', "$who\@3", '-f',
		script('never.sql', 'SELECT 1 / 0') . '@0',
		qw(-b select@1 -c3 -Mextended -j 1 -n -U clerk -d), "o'hare"
	],
	'a mix, as another user in another database');
my @rates = map { $_->{base}{tps} } @{ summary($run)->{scripts} };

ok($rates[0] > $rates[2] && $rates[2] > 0 && $rates[1] == 0,
	'its scripts run by their weights');
like(
	report($run),
	qr/who\@home\.sql, tps \d.* select-only, p99 ms \d/,
	'and each has its figures');
like(
	read_file("$run->{dir}/raw/cell1-round1-test.txt"),
	qr/mode: extended\nnumber of clients: 3\nnumber of threads: 1/,
	'pgbench gets -M, -c and -j');

my @clash = (
	'-f',
	script(
		'clash.sql',
		"DO 'BEGIN IF random() < 0.5 THEN RAISE serialization_failure; END IF; END'"
	));
refused(\@clash, '--max-tries', 'a serialization failure names the flag');
for my $sessions (qw(warm cold))
{
	$run = works(
		[ @clash, qw(--max-tries 2 --sessions), $sessions ],
		"which lets it run on $sessions sessions");
	like(
		report($run),
		qr/retries [1-9]\d* [1-9]\d* failed transactions [1-9]\d* [1-9]/,
		'counted for each side');
}

$run = works(
	[
		'-f',
		script('nap.sql', 'SELECT pg_sleep(0.004 * (random() < 0.5)::int)'),
		qw(-R 200 -L 3 -T 0.4)
	],
	'-R and -L');
cmp_ok(summary($run)->{test}{tps}, '<', 400, 'the rate is held');
cmp_ok(summary($run)->{test}{late},
	'>', 0, 'and late transactions are counted');

$run = works([qw(--workload notify --flush-delay 20)], '--flush-delay');
cmp_ok(summary($run)->{$_}{p50_ms}, '>=', 20, "slows the commits of $_")
  for qw(base test);
like(read_file("$run->{dir}/$_"), qr/simulated/, "$_ says so")
  for qw(results.txt report.html);
like(read_file("$run->{dir}/results.csv"),
	qr/,"\w+[^"]*",20,2\d\.\d+,/, 'and so does the CSV');

works(
	[
		'-f', script('see.sql', <<'END'),
SELECT 1 / (count(*) FILTER (WHERE state = 'idle in transaction' AND query LIKE 'SELECT 42%') = 3
  AND count(*) = 5)::int FROM pg_stat_activity WHERE application_name = 'pgbench beside'
END
		'--beside',
		script('long.sql', "BEGIN;\nSELECT 42 -- and no more") . '@3',
		'--beside', script('idle.sql', '') . '@2'
	],
	'--beside keeps sessions as their files left them');
refused(
	[
		qw(--workload pipeline --beside),
		script('wrong.sql', "\nLISTEN;") . '@2'
	],
	'wrong\.sql:2',
	'or names their error');

# Far more than a socket holds: an unread listener would block, and keep it queued.
my $server = their_server('listened');
my $listener = Uncontended::Server::Beside->try_open(
	Uncontended::Server::Pgbench->new($ENV{STOCK_PREFIX}),
	$server,
	{},
	{ name => 'listener', script => 'LISTEN loud', sessions => 1 },
	$server->{scratch});
$server->sql(
	"SELECT count(pg_notify('loud', n || repeat('x', 7000))) FROM generate_series(1, 500) n"
);
ok( eventually(
		sub () { $server->sql('SELECT pg_notification_queue_usage()') == 0 }),
	'a listener beside reads what it is sent');

done_testing();
