# A reused plan is the one that the planner would have made, for statements from
# sqlsmith whose values vary.  DURATION says for how many seconds, and SEED picks
# the statements.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use DBI;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Uncontended::Sys::Run qw(run);

my $seconds = $ENV{DURATION} || 10;
my $seed = $ENV{SEED} || 1;
my $runs_of_each = 6;
my $node = PostgreSQL::Test::Cluster->new('fuzzed');

# Only the role "fuzzer" reuses plans, so the server's counts are of its statements.
$node->init;
$node->append_conf(
	'postgresql.conf', 'uncontended.plan_memory = 0
autovacuum = off
jit = off
log_statement = none
log_min_messages = log');
$node->start;

# Every column takes a small number as its value.  The tables have what makes a
# value matter: common values, partitions, constraints, partial and expression
# indexes, extended statistics and row security.
$node->safe_psql('postgres', <<'END');
CREATE ROLE fuzzer LOGIN IN ROLE pg_read_all_data, pg_write_all_data;
ALTER ROLE fuzzer SET uncontended.plan_memory = '16MB';
ALTER ROLE fuzzer SET uncontended.plan_reuse_check = on;

CREATE TABLE owners (id int PRIMARY KEY, name text UNIQUE, team int, score float8);
INSERT INTO owners SELECT n, n, n % 7, nullif(n % 40, 0) FROM generate_series(1, 300) n;
CREATE INDEX ON owners (team, score);
CREATE INDEX ON owners ((team + 1));

CREATE TABLE items (id bigint PRIMARY KEY, owner int, state varchar(9), price numeric, twin int);
INSERT INTO items SELECT n, 2000 / n, CASE WHEN n % 50 = 0 THEN n % 7 ELSE 1 END, n % 90, 2000 / n
FROM generate_series(1, 2000) n;
CREATE INDEX ON items (owner);
CREATE INDEX ON items USING hash (price);
CREATE INDEX ON items (id) WHERE state = '2';
CREATE INDEX ON items (price) WHERE twin > 20;

CREATE TABLE places (country int, city int, code smallint CHECK (code < 50));
INSERT INTO places SELECT n % 5, n % 25, n % 50 FROM generate_series(1, 500) n;
CREATE INDEX ON places (city);
CREATE STATISTICS ON country, city FROM places;
CREATE TABLE old_places (CHECK (country = 3)) INHERITS (places);
INSERT INTO old_places SELECT * FROM places WHERE country = 3;

CREATE TABLE events (day int, item int, kind text) PARTITION BY RANGE (day);
CREATE TABLE early_events PARTITION OF events FOR VALUES FROM (MINVALUE) TO (20);
CREATE TABLE late_events PARTITION OF events DEFAULT;
INSERT INTO events SELECT n % 60, n, n % 3 FROM generate_series(1, 600) n;
CREATE INDEX ON events (item);

CREATE TABLE notes (id int PRIMARY KEY, owner int, body text);
INSERT INTO notes SELECT n, n % 30, n % 11 FROM generate_series(1, 200) n;
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_owners ON notes USING (owner IN (1, 2, 3) OR id = 7);

CREATE VIEW holdings AS
  SELECT o.id, o.team, i.state, i.price FROM owners o LEFT JOIN items i ON i.owner = o.id;
CREATE VIEW totals AS SELECT owner, count(*) AS items FROM items GROUP BY owner;
CREATE VIEW numbers AS SELECT id, team FROM owners UNION ALL SELECT id, owner FROM notes;
END

sub session ($role)
{
	my $session = DBI->connect('dbi:Pg:' . $node->connstr('postgres'),
		$role, '',
		{ PrintError => 0, PrintWarn => 0, pg_placeholder_dollaronly => 1 })
	  or BAIL_OUT("cannot connect: $DBI::errstr");

	$session->do(q{SET statement_timeout = '200ms'});
	return $session;
}

sub pick (@choices)
{
	return $choices[ rand @choices ];
}

# Values that are common, rare and absent, and that often equal each other.
sub value ()
{
	return int rand pick(4, 4, 30, 400, 3000);
}

# sqlsmith often casts to a polymorphic type, which is an error, and samples a
# table, which forbids reuse.  It seldom compares a column with a value.  Each
# "<value>" is filled in for each run.
sub template ($statement)
{
	my @tests = (
		('= <value>') x 5,
		('IN (<value>, <value>, <value>)') x 2,
		'<> <value>', '< <value>', 'BETWEEN <value> AND <value>');
	my $test = sub ($column) { "$column " . pick(@tests) };

	$statement =~ s/ as any((?:multi)?range)\b/ as int4$1/g;
	$statement =~ s/ as anyarray\b/ as int4[]/g;
	$statement =~ s/ as anyenum\b/ as int4/g;
	$statement =~ s/ tablesample \w+ \([\d.]+\)//g if rand() < 0.9;
	$statement =~ s/(\w+\.\w+) is (?:not )?NULL/$test->("$1")/ge;
	$statement =~ s{\bpublic\.(\w+) as (\w+)(\s+where )}
		{"public.$1 as $2$3" . $test->("$2." . pick(columns_of("$1"))) . ' and '}ge;
	return $statement;
}

sub columns_of ($table)
{
	state %columns;

	return split ' ',
	  $columns{$table} //= $node->safe_psql('postgres',
		"SELECT attname FROM pg_attribute WHERE attrelid = '$table'::regclass AND attnum > 0 ORDER BY attnum"
	  );
}

# The text and the bound values for one run.
sub instance ($template, $binds)
{
	my @values;

	$template =~ s/(?<![\w.])(?<!limit )(?<!offset )\d+(?![\w.])/value()/ge;
	$template =~
	  s/<value>/$binds ? '$' . push @values, value() : "'" . value() . "'"/ge;
	return $template, @values;
}

# Returns the SQLSTATE and the message of its error, if it has one.
sub attempt ($session, $text, @values)
{
	$session->do('BEGIN');
	$session->do($text, undef, @values);

	my @outcome = ($session->state, $session->errstr // '');

	$session->do('ROLLBACK');
	return @outcome;
}

my $plain = session('');
my (@faults, $succeeded);

$plain->do('SET ROLE fuzzer');

# An internal error is a fault unless it also comes without reuse.
sub fuzz ($session, $template)
{
	my $binds = rand() < 0.5;

	for (1 .. $runs_of_each)
	{
		my ($text, @values) = instance($template, $binds);
		my ($state, $message) = attempt($session, $text, @values);

		push @faults, "$message\n$text\nwith the values (@values)\n"
		  if $message =~ /reused plan differs/
		  || $state && !$session->ping
		  || $state eq 'XX000'
		  && (attempt($plain, $text, @values))[0] ne $state;
		$succeeded++ unless $state;

		# It is malformed, or too slow.
		return if @faults || $state =~ /\A(?:42|0A|57)/;
	}
	return;
}

my $began = time;

until (@faults || time > $began + $seconds)
{
	my $session = session('fuzzer');

	note "SEED=$seed";
	srand $seed;
	$node->safe_psql('postgres', 'VACUUM ANALYZE');
	for my $statement (
		split /;\n/,
		run([
				qw(sqlsmith --dry-run --exclude-catalog --max-queries=200),
				'--seed=' . $seed++,
				'--target=' . $node->connstr('postgres')
			]))
	{
		fuzz($session, template($statement));
		last if @faults;
	}
}

is("@faults", '', 'no reused plan differs or fails')
  or diag 'with SEED=', $seed - 1;
unlike(
	slurp_file($node->logfile),
	qr/TRAP:|PANIC:|terminated by signal/,
	'nothing crashed, and no assertion failed');
cmp_ok($succeeded, '>', 50, "$succeeded runs succeeded");

$node->safe_psql('postgres', 'CREATE EXTENSION pg_contention');

my $counts = $node->safe_psql('postgres',
	'SELECT outcome, count FROM pg_contention_plans ORDER BY count DESC');

note $counts;
like($counts, qr/^reused\|[1-9]\d+$/m, 'and at least ten plans were reused');

done_testing();
