# Verdicts, interruptions, other drivers, and servers that are not ours.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(compare compare_command leftovers results script);
use File::Temp ();
use Test::More;
use Time::HiRes qw(sleep);
use Uncontended::Server::Cluster;
use Uncontended::Sys::Files qw(read_file);
use Uncontended::Sys::Run   qw(spawn try_run);
use Uncontended::Sys::Scratch;

sub eventually ($test)
{
	for (1 .. 6000)
	{
		return 1 if $test->();
		sleep 0.02;
	}
	return 0;
}

# The test side really is slower: it sleeps four times as long.
my @uneven = (
	'--workload',
	script(
		'sleep.sql', "SELECT pg_sleep(current_setting('my.delay')::float8)"),
	qw(--set-base my.delay=0.01 --set-test my.delay=0.04 --rounds 8));

for my $signal (qw(INT KILL))
{
	my ($dir, $command) = compare_command(@uneven);
	my $pid = spawn($command, out => File::Temp->new);
	my $runs = sub () { @{ results($dir)->{cells}[0]{runs} // [] } };

	eventually(sub () { $runs->() >= 3 });
	my @servers = map { read_file($_) =~ /\A(\d+)/ }
	  map { glob "$_/*/postmaster.pid" } leftovers();
	kill $signal, $pid;
	waitpid $pid, 0;
	is(scalar @servers, 2, 'two servers were running');
	ok(eventually(sub () { !leftovers() && !kill 0, @servers }),
		"SIG$signal leaves nothing behind");

	my ($first) = $runs->();
	my (undef, $out) =
	  try_run([ @$command[ 0, 1 ], '--resume', $dir, qw(--fail-below 0.97) ]);
	is($? >> 8, 1, '--fail-below sets the exit status');
	like($out, qr/ slower$/m, '--resume reaches the verdict');
	is_deeply(($runs->())[0], $first, 'keeps the earlier runs');
	is(scalar(() = $runs->()), 16, 'and adds only the rest');

	my ($ok) =
	  try_run([ @$command[ 0, 1 ], '--resume', $dir, qw(--fail-below 0.01) ],
		env => { PATH => '/nonexistent' });
	ok($ok && read_file("$dir/report.html") =~ /install gnuplot/,
		'the reports do without gnuplot');
}

for my $vary (qw(pgbench both sysbench))
{
	my $run =
	  compare([ '--vary', $vary, qw(--workload select-only-prepared) ]);

	is($run->{status}, 0, "--vary $vary") or diag $run->{text};
	is( results($run->{dir})->{sides}{test}{version} =~ /uncontended/
		? 'both'
		: 'one',
		$vary eq 'both' ? 'both' : 'one',
		'uses the right servers');
}

# Connecting takes all of --time, as it can with many clients.
script('login.setup.sql', <<'SQL');
CREATE FUNCTION dawdle() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
	PERFORM pg_sleep(1.1) WHERE current_setting('application_name') = 'pgbench';
END $$;
CREATE EVENT TRIGGER dawdle ON login EXECUTE FUNCTION dawdle();
SQL
my $login = compare(
	[
		'--workload', script('login.sql', 'SELECT pg_sleep(0.2)'),
		qw(--time 1)
	]);
is($login->{status}, 0, 'slow connections leave time for the work')
  or diag $login->{text};

my $scratch = Uncontended::Sys::Scratch->new;
my $theirs = Uncontended::Server::Cluster->new(
	name => 'theirs',
	prefix => $ENV{STOCK_PREFIX},
	scratch => $scratch)->start;
my @remote = ('--test', $theirs->conninfo);
my $tables = "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'";

is(compare([ @remote, qw(--workload pipeline) ])->{status},
	0, 'a side can be a running server');
like(compare([ @remote, qw(--workload tpcb-like) ])->{text},
	qr/--allow-writes/, 'which is not initialised');
like(
	compare(
		[
			@remote, '--workload',
			script('write.sql', 'CREATE TABLE IF NOT EXISTS t ()'),
			qw(--clients 1)
		])->{text},
	qr/read-only/,
	'or written to');
like(
	compare([ @remote, qw(--workload pipeline --clients 200) ])->{text},
	qr/free connections/,
	'or overrun');
like(
	compare(
		[
			'--test',
			$theirs->conninfo . ' options=-cjit=off',
			qw(--workload pipeline)
		])->{text},
	qr/hide ours/,
	'or used without that guard');
is($theirs->sql($tables), 0, 'so it is unchanged');
is(compare([ @remote, qw(--workload tpcb-like --allow-writes) ])->{status},
	0, 'unless we may');

done_testing();
