# Users' scripts and set-ups.  A script divides by zero if it does not find
# what it should, so a comparison that works is the proof.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(refused report results script tmp works);
use Test::More;

sub workload ($name, $script, $setup = undef)
{
	script("$name.setup.sql", $setup) if defined $setup;
	return '--workload', script("$name.sql", $script);
}

my @variable =
  workload('variable', "SELECT 1;\nSELECT 1 / (:wanted = 7)::int");
refused(
	[ @variable, qw(-M prepared) ],
	'variable\.sql:2.*"wanted".*-D wanted=',
	'a variable that nothing sets');
works(
	[ @variable, workload('unended', "\\set n 5\nSELECT :n"), '-Dwanted=7' ],
	'-D sets it, and a script needs no last newline');

my @scaled = workload(
	'scaled',
	'SELECT 1 / (n = :scale * :more)::int FROM sized;',
	"SELECT 1;\nCREATE TABLE sized AS SELECT :scale * :more AS n, 1 / (:scale = 3)::int;"
);
works([ @scaled, qw(-s 3 --define more=4) ], 'a set-up sees :scale and -D');
refused(
	[ workload('unset', 'SELECT 1', "\nSELECT :lots;") ],
	'unset\.setup\.sql:2.*-D lots=',
	'or its error names them');

works(
	[
		workload(
			'indexed',
			'SELECT 1 / count(*) FROM pgbench_tellers',
			'CREATE INDEX ON pgbench_tellers (bid);')
	],
	"pgbench's tables are there for a set-up");
works(
	[
		workload(
			'own-tables',
			'SELECT mine FROM pgbench_tellers',
			'CREATE TABLE pgbench_tellers (mine int);')
	],
	'unless it makes them');

my @elsewhere = workload(
	'elsewhere',
	"SELECT 1 / (current_database() = 'my shop')::int",
	qq{CREATE DATABASE "my shop";\n\\connect "my shop"\n});
like(
	report(works(\@elsewhere, 'a script runs where the set-up ended')),
	qr/database: my shop/,
	'as the report says');
refused(
	[ @elsewhere, qw(-d postgres) ],
	'division by zero',
	'unless -d says otherwise');

script('parts/more/rows.sql',
	'INSERT INTO t VALUES (1); ALTER TABLE t OWNER TO "Deep, One";');
script('parts/table.sql', "CREATE TABLE t (n int);\n\\ir more/rows.sql\n");
my $run = works(
	[
		workload(
			'including',
			'SELECT 1 / count(*) FROM t',
			'\ir parts/table.sql'),
		workload(
			'altering',
			"SELECT 1 / (current_setting('shared_buffers') = '40MB')::int",
			"CREATE TABLE t ();\nALTER SYSTEM SET shared_buffers = '40MB';"),
		workload(
			'analysed',
			"SELECT 1 / count(*) FROM pg_stats WHERE tablename = 't'",
			'CREATE TABLE t AS SELECT generate_series(1, 99) n;')
	],
	'set-ups include files, alter the system, get analysed, and each make a table t'
);
like(
	report($run),
	qr/roles made for the set-up: Deep, One \(including/,
	'the report names the roles made');
like(
	report($run),
	qr/ALTER SYSTEM: shared_buffers=40MB \(altering/,
	'and what was altered');

works(
	[
		qw(--workload wide-insert -c 1 --setup),
		script(
			'after.sql',
			'ALTER TABLE compare_wide RENAME payload TO p; ALTER SYSTEM SET jit = off;'
		)
	],
	"--setup follows a built-in's own");

done_testing();
