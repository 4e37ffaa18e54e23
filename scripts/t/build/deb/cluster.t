# A Debian cluster moves to our packages and back, by the manual's commands.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../../lib", "$RealBin/../../lib";

use DebianSystem qw(as_user install_stock shell typed);
use Test::More;
use Uncontended::Sys::Files qw(read_file);
use Uncontended::Sys::Run   qw(run try_run);

sub sql ($sql)
{
	return run(as_user(qw(postgres / psql -XAtq -v ON_ERROR_STOP=1 -c), $sql))
	  =~ s/\n\z//r;
}

# The rows, and some that only the vector index can have found.
sub contents ()
{
	my $nearest =
	  q{SELECT id FROM items ORDER BY place <-> '[1,2,3]' LIMIT 5};

	return join "\n",
	  sql('SELECT count(*), sum(hashtext(items::text)) FROM items'),
	  map { sql("SET enable_seqscan = off; $_") } $nearest,
	  "EXPLAIN (COSTS OFF) $nearest";
}

sub add_rows ()
{
	sql('INSERT INTO items (place) SELECT ARRAY[random(), random(), random()] FROM generate_series(1, 2000)'
	);
	return contents();
}

sub restarts_as ($side, $contents)
{
	shell('pg_ctlcluster 18 main restart');
	is( sql(q{SELECT version() ~ 'with pg-uncontended'}),
		$side eq 'ours' ? 't' : 'f',
		"pg_ctlcluster starts $side");
	is(contents(), $contents, 'with the same rows and the same nearest ones');
	is(sql('SELECT count(*) >= 0 FROM pg_contention_advice'),
		't', 'pg_contention advises');
	ok((try_run([qw(pg_preflight /var/lib/postgresql/18/main)]))[0],
		'pg_preflight finds nothing');
	return;
}

sub version_of ($package)
{
	return shell("dpkg-query -W -f '\${Version}' $package");
}

install_stock(qw(postgresql-18-pgvector postgresql-18-jit));
shell('pg_ctlcluster 18 main start');
sql(<<'END');
CREATE EXTENSION vector;
CREATE TABLE items (id serial PRIMARY KEY, place vector(3));
CREATE INDEX ON items USING hnsw (place vector_l2_ops);
END

my $stock = version_of('postgresql-18');
my $contents = add_rows();

like($contents, qr/Index Scan using items_place_idx/, 'the index is used');

typed('pg-uncontended-tools');
is(version_of('postgresql-18'), $stock, 'the tools install beside stock');
sql('CREATE EXTENSION pg_contention');
sql('ALTER SYSTEM SET shared_preload_libraries = pg_contention');
restarts_as(stock => $contents);

# An ordinary user compares the two before adopting ours.
shell('useradd --create-home dba');
for my $deb (glob '/project/build/deb/postgresql-{,client-}18_*.deb')
{
	run(as_user(qw(dba /home/dba dpkg-deb -x), $deb, '/var/tmp/ours'));
}
run(as_user(
		qw(dba /home/dba pgbench-compare --out=results --workload=orm
		  --base=/usr/lib/postgresql/18 --test=/var/tmp/ours/usr/lib/postgresql/18
		  --rounds=2 --time=0.2)));
like(
	read_file('/home/dba/results/results.json'),
	qr/with pg-uncontended/,
	'an ordinary user compares stock with the unpacked packages');

typed('--only-upgrade');
restarts_as(ours => $contents);

my $ours = version_of('postgresql-18');

ok((try_run([ qw(dpkg --compare-versions), $ours, 'lt', "$stock$_" ]))[0],
	"the distribution's $stock$_ would replace $ours")
  for qw(+b1 +deb14u1 .1 ubuntu0.1);
is(version_of('postgresql-18-jit'), $ours, 'its other packages follow');
like(
	sql('SET jit_above_cost = 0; SET jit_inline_above_cost = 0; EXPLAIN ANALYZE SELECT sum(id + 1) FROM items'
	),
	qr/Inlining true/,
	'and JIT works');
sql('SELECT place FROM items WHERE id = 1;' x 9);
is( sql(q{SELECT sum(count) > 0 FROM pg_contention_plans WHERE outcome = 'reused'}
	),
	't',
	'the same pg_contention now counts reused plans');
sql('ALTER SYSTEM SET uncontended.flush_queue = off');
$contents = add_rows();

typed('dpkg-query');
is(version_of('postgresql-18'), $stock, 'apt goes back');
restarts_as(stock => $contents);

# The Containerfile's first stage is what "make deb" does in its chroot.
shell(
	'apt-get remove pg-uncontended-tools; ln -s /project/build/deb /packages'
);
shell(read_file('Containerfile') =~ /^RUN --mount=\S+ \\\n(.*)/ms);
restarts_as(ours => $contents);
shell('pg_ctlcluster 18 main stop');

done_testing();
