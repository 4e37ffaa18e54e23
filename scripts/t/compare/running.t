# Servers that are not ours.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(eventually refused results script their_server tmp works);
use Test::More;
use Uncontended::Compare::Pilot qw(sample_waits);
use Uncontended::Server::Pgbench;
use Uncontended::Server::Running;
use Uncontended::Sys::Child;

my ($theirs, $other) = map { their_server($_) } qw(theirs other);
my @remote = ('--test', $theirs->conninfo);
my $create = 'CREATE TABLE IF NOT EXISTS t ()';

works([ @remote, qw(--workload pipeline) ], 'a side can be a running server');
refused([ @remote, @$_ ], '--allow-writes', "which @$_ may not change")
  for [qw(--workload tpcb-like)], [qw(-b simple)];
refused([ @remote, '-f', script('write.sql', $create), '-c1' ],
	'read-only.*--allow-writes', 'nor a script');
refused([ @remote, '-f', script('lift.sql', "$_; $create; COMMIT") ],
	'--allow-writes', "even after $_")
  for 'BEGIN read  write', 'SET default_transaction_read_only = off';
refused(
	[ @remote, qw(--workload pipeline --clients 200) ],
	'free connections',
	'it is not overrun');
refused(
	[
		'--test',
		$theirs->conninfo . ' options=-cjit=off',
		qw(--workload pipeline)
	],
	'hide ours',
	'or used without the guard');
refused(
	[ @remote, qw(--workload pipeline --flush-delay 1) ],
	'running server',
	'and gets no flush delay');
is( $theirs->sql(
		"SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"),
	0,
	'so it is unchanged');
works([ @remote, qw(--workload tpcb-like --allow-writes) ], 'unless we may');

Uncontended::Server::Pgbench->new($ENV{STOCK_PREFIX}, 2)
  ->create_tables($other);
refused(
	[ @remote, '--base', $other->conninfo, qw(--workload select-only) ],
	'scale 2 on the base side and 1 on the test side',
	'different scales');

# Before 16, \watch takes a number and nothing else.
chmod 0755, script('old/bin/psql', <<"END");
#!/bin/sh
sed '/^.watch .*[^0-9.]\$/d; /^.watch .*=/d' >"\$0.in"
exec '$ENV{STOCK_PREFIX}/bin/psql' "\$@" <"\$0.in"
END
my $sleeper = Uncontended::Sys::Child->new($theirs->psql_command({}),
	$theirs->client_env,
	input => 'SET application_name = sleeper; SELECT pg_sleep(600)');
my $old = Uncontended::Server::Running->new(
	prefix => tmp() . '/old',
	conninfo => $theirs->conninfo,
	env => { PGHOST => $theirs->{socket_dir} });

eventually(
	sub () {
		$theirs->sql(
			"SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
		);
	});
local $ENV{LD_LIBRARY_PATH} = "$ENV{STOCK_PREFIX}/lib";
is_deeply(
	sample_waits($old, sub () { }),
	{ 'Timeout:PgSleep' => 1 },
	'an old psql samples waits');

done_testing();
