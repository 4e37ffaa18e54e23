package Differential::Databases;

# The databases that a schedule can use.  Each has statements that make it,
# others that put it back as it was, and a query for its final rows.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';

our @EXPORT_OK = qw(database database_names);

sub afresh ($sql)
{
	return [
		'SET client_min_messages = warning',
		"DROP SCHEMA IF EXISTS public, other CASCADE;
		CREATE SCHEMA public; GRANT ALL ON SCHEMA public TO PUBLIC; $sql"
	];
}

my %databases = (

	# Its catalogs have no dead rows.  A transaction that pruned some would
	# write WAL, and wait for a flush that it otherwise would not.
	rows => {
		make => [
			'CREATE TABLE t (id int PRIMARY KEY, n int);
			CREATE TABLE child (id int REFERENCES t ON UPDATE CASCADE, n int);
			CREATE TABLE log (n int)',
			'VACUUM FREEZE'
		],
		reset => [
			'DELETE FROM child; DELETE FROM t; DELETE FROM log',
			'VACUUM t, child, log',
			'INSERT INTO t SELECT generate_series(1, 3), 0'
		],
		final => q{SELECT 't', * FROM t UNION ALL SELECT 'child', * FROM child
			UNION ALL SELECT 'log', 0, n FROM log ORDER BY 1, 2, 3},
	},
	jobs => {
		reset => afresh(
			'CREATE TABLE jobs (id int PRIMARY KEY, kind int, done bool, n int);
			CREATE INDEX ON jobs (kind);
			CREATE INDEX ON jobs (id) WHERE NOT done;
			INSERT INTO jobs SELECT g, g % 4, false, 0 FROM generate_series(1, 1000) g;
			ANALYZE jobs'),
		final => q{SELECT count(*), md5(string_agg(j::text, '' ORDER BY id))
			FROM jobs j},
	},
	shop => {
		make => ['CREATE ROLE clerk; CREATE ROLE guest'],
		reset => afresh(
			q{CREATE TABLE owners (id int PRIMARY KEY, name text);
			CREATE TABLE items (id int PRIMARY KEY, owner int, state text, price numeric);
			CREATE INDEX by_owner ON items (owner);
			CREATE TABLE parts (id int, n int) PARTITION BY RANGE (id);
			CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10);
			CREATE TABLE high PARTITION OF parts FOR VALUES FROM (10) TO (1000);
			INSERT INTO owners SELECT g, 'owner' || g FROM generate_series(1, 40) g;
			INSERT INTO items SELECT g, CASE WHEN g % 3 > 0 THEN 1 ELSE g % 40 END,
				CASE WHEN g % 50 = 0 THEN 'new' ELSE 'sold' END, g % 17
				FROM generate_series(1, 1000) g;
			INSERT INTO parts SELECT g, g FROM generate_series(1, 50) g;
			CREATE VIEW cheap AS SELECT id, owner FROM items WHERE price < 5;
			CREATE FUNCTION tax(int) RETURNS int IMMUTABLE RETURN $1 + 1;
			CREATE POLICY mine ON items TO clerk USING (owner <> 1);
			CREATE SCHEMA other; GRANT ALL ON SCHEMA other TO PUBLIC;
			CREATE TABLE other.owners AS SELECT id, 'other' || id AS name FROM owners;
			GRANT ALL ON ALL TABLES IN SCHEMA public, other TO clerk;
			GRANT SELECT ON owners, cheap TO guest;
			ANALYZE owners, items, parts}),
		final => q{SELECT count(*), md5(string_agg(i::text, '' ORDER BY id))
			FROM items i},
	});

sub database_names ()
{
	my @names = sort keys %databases;

	return @names;
}

sub database ($name)
{
	return $databases{$name}
	  // die "there is no database \"$name\"; name one of "
	  . join(', ', database_names()) . "\n";
}

1;
