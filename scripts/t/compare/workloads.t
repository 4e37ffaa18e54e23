# The built-in workloads run, on warm sessions and with other drivers too.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(results script works);
use Test::More;

my @names =
  qw(listeners insert hot-row index-join partitions many-partitions drop-table
  orm queue queue-status upsert parent unique-shapes);
my $run = works(
	[ (map { ('--workload', $_) } @names), qw(--set shared_buffers=64MB) ],
	"@names");
my %cells = map { $_->{workload} => $_ } @{ results($run->{dir})->{cells} };

is($cells{insert}{wal}{delay_ms}, 1, 'a workload has its own flush delay');
is($cells{'drop-table'}{settings}{shared_buffers},
	'64MB', "and the user's settings win over its own");

# A session's first five transactions are slow, as custom plans make them.
my @warming = ('-f', script('warming.sql', <<'END'), qw(-D done=0 -c 1));
\set done :done + 1
SELECT pg_sleep(0.2 * (:done <= 5)::int);
END
my $cell = results(works(\@warming, 'sessions that are slow at first')->{dir})
  ->{cells}[0];
cmp_ok($cell->{size}{warm_up_s}{base},
	'>=', 1, 'are measured only after that');

for my $vary (qw(pgbench both sysbench))
{
	my $sides = results(
		works([ '--vary', $vary, qw(--workload select-only-prepared) ],
			"--vary $vary")->{dir})->{sides};

	is( $sides->{test}{settings}{port} != $sides->{base}{settings}{port},
		$vary eq 'both',
		'uses the right servers');
}

# Connecting takes all of --time, as it can with many clients.
script('login.setup.sql', <<'SQL');
CREATE FUNCTION dawdle() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
	PERFORM pg_sleep(0.3) WHERE current_setting('application_name') = 'pgbench';
END $$;
CREATE EVENT TRIGGER dawdle ON login EXECUTE FUNCTION dawdle();
SQL
works(
	[
		'--workload', script('login.sql', 'SELECT pg_sleep(0.02)'),
		qw(-c 1 --sessions), $_
	],
	"slow connections leave $_ sessions time for the work") for qw(warm cold);

done_testing();
