package Differential::Plans;

# Schedules that repeat a few shapes of statement with different values, while
# this session and others change what their plans rest on.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Differential::Dice qw(between one_in pick weighted);
use Exporter 'import';

our @EXPORT_OK = qw(repeated_shapes);

# Common values, rare ones, absent ones and a few that raise errors.
my %values = (
	id => sub () { pick(between(1, 50), between(1, 1100)) },
	owner => sub () { pick(1, 1, between(0, 45), between(0, 45)) },
	state => sub () { pick(qw(new sold lost)) },
	small => sub () { between(0, 4) });

my @SHAPES = (
	'SELECT * FROM items WHERE id = :id',
	'SELECT * FROM owners WHERE id = :owner',
	'SELECT count(*), sum(price) FROM items WHERE owner = :owner',
	'SELECT count(*) FROM items WHERE state = :state AND owner = :owner',
	'SELECT count(*) FROM items WHERE owner = :small AND owner = :small',
	'SELECT count(*) FROM items WHERE id > :id',
	'SELECT id FROM items WHERE id IN (:id, :id, :id) ORDER BY id',
	'SELECT id FROM items WHERE owner = :owner ORDER BY id DESC LIMIT :small',
	'SELECT name, price FROM items i JOIN owners o ON o.id = owner WHERE i.id = :id',
	'SELECT name, count(i.id) FROM owners o LEFT JOIN items i'
	  . ' ON o.id = owner AND state = :state WHERE o.id = :owner GROUP BY 1',
	'SELECT name FROM owners WHERE id IN (SELECT owner FROM items WHERE id = :id)',
	'WITH w AS (SELECT * FROM items WHERE owner = :owner) SELECT max(id) FROM w',
	'SELECT count(*) FROM cheap WHERE owner = :owner',
	'SELECT * FROM parts WHERE id = :owner',
	'SELECT tax(id), 12 / :small FROM owners WHERE id = tax(:owner)',
	'SELECT id FROM items WHERE state = :state ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED',
	'UPDATE items SET price = price + :small WHERE id = :id RETURNING *',
	'DELETE FROM items WHERE id = :id RETURNING owner',
	'INSERT INTO items (id, owner, state, price) VALUES (:id, :owner, :state, 1)'
	  . ' ON CONFLICT (id) DO UPDATE SET owner = excluded.owner RETURNING *');

my @DDL = (
	'DROP INDEX by_owner',
	'CREATE INDEX by_owner ON items (owner)',
	q{CREATE INDEX ON items (owner) WHERE state = 'new'},
	'CREATE INDEX ON items (state)',
	'CREATE STATISTICS ON owner, state FROM items; ANALYZE items',
	'ALTER TABLE items ADD extra int DEFAULT 7',
	'ALTER TABLE items DROP extra',
	'ALTER TABLE items ADD CHECK (price < 18) NOT VALID',
	'ALTER TABLE items ENABLE ROW LEVEL SECURITY',
	'ALTER TABLE items DISABLE ROW LEVEL SECURITY',
	'ALTER POLICY mine ON items USING (owner % 2 = 1)',
	'ALTER TABLE public.owners ALTER id TYPE bigint',
	'ALTER TABLE parts DETACH PARTITION low',
	'ALTER TABLE parts ATTACH PARTITION low FOR VALUES FROM (0) TO (10)',
	'CREATE OR REPLACE VIEW cheap AS SELECT id, owner FROM items WHERE price < 9',
	'CREATE OR REPLACE FUNCTION public.tax(int) RETURNS int IMMUTABLE RETURN $1 + 2',
	q{CREATE TEMP TABLE owners AS SELECT 1 AS id, 'temp' AS name},
	'REVOKE ALL ON items FROM clerk',
	'GRANT SELECT ON items TO clerk, guest',
	'ALTER TABLE items OWNER TO clerk',
	'ANALYZE items',
	'UPDATE items SET owner = 2 WHERE owner = 1; ANALYZE items',
	'INSERT INTO items (id, owner, state, price) SELECT g, 3, \'new\', 1'
	  . ' FROM generate_series(2001, 5000) g ON CONFLICT DO NOTHING',
	'TRUNCATE items');

my @SETTINGS = (
	(map { "SET ROLE $_" } qw(clerk clerk guest NONE NONE)),
	(map { "SET enable_$_ = off" } qw(seqscan indexscan bitmapscan nestloop)),
	'SET search_path = other, public',
	'SET row_security = off',
	'SET random_page_cost = 1',
	'SET constraint_exclusion = on',
	'SET LOCAL enable_indexscan = off',
	'RESET ALL',
	'DISCARD PLANS',
	'DISCARD ALL');

sub in_text ($shape)
{
	return $shape =~ s{:(\w+)}{$values{$1}->() =~ s/\A([a-z]+)\z/'$1'/r}ger;
}

sub with_bind ($shape)
{
	my @values;
	my $sql = $shape =~ s{:(\w+)}
	  {'$' . push @values, one_in(30) ? 'NULL' : $values{$1}->()}ger;

	return "$sql \\bind @values";
}

sub change ($session)
{
	return pick(qw(COMMIT ROLLBACK)) if $session->status ne 'I' && one_in(2);
	return weighted(pick(@DDL) => 6, pick(@SETTINGS) => 4, BEGIN => 1);
}

# Send what $make gives, or get the session out of a wait or a failure.
sub send_next ($run, $name, $make)
{
	my $session = $run->cast->session($name);

	return $run->take(
		one_in(4) ? "cancel $name" : pick(qw(s1 s2 s3)) . ': COMMIT')
	  if $session->is_busy;
	return $run->take("$name: "
		  . ($session->status eq 'E' ? 'ROLLBACK' : $make->($session)));
}

# Between changes a shape comes often enough for its plan to be kept and used.
sub repeated_shapes ($run)
{
	my @shapes = map { pick(@SHAPES) } 1 .. 3;
	my $fill = pick(\&in_text, \&with_bind);

	for (1 .. 14)
	{
		my $name = pick(qw(s1 s1 s1 s2));

		for my $shape (map { ($_) x between(2, 6) } @shapes)
		{
			my $explain = one_in(4) ? 'EXPLAIN (COSTS OFF) ' : '';

			send_next($run, $name, sub ($) { $explain . $fill->($shape) });
		}
		send_next($run, pick(qw(s1 s2 s3)), \&change) for 1 .. between(1, 3);
	}
	return;
}

1;
