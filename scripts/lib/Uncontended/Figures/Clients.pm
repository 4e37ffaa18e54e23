package Uncontended::Figures::Clients;

# Real job runners on two builds: every job must run once, and we time them.
#
# pgbench adds the jobs, each in a commit that notifies.  The clock stops when
# the last of them has run.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp                  ();
use Time::HiRes                 qw(sleep time);
use Uncontended::Build::Deps    qw(require_packages);
use Uncontended::Compare::Pairs qw(interleave);
use Uncontended::Figures::Rows  qw(print_rows);
use Uncontended::Server::Cluster;
use Uncontended::Server::FlushDelay qw(delay_flushes);
use Uncontended::Server::Pgbench;
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(make_dir read_file);
use Uncontended::Sys::Run       qw(run spawn);
use Uncontended::Sys::Scratch;

our @EXPORT_OK = qw(client_rows);

my ($producers, $jobs_each, $rounds) = (32, 60, 4);
my $dir = root() . '/build/clients';

# For each: its command for a cluster, and the statement that adds a job.
my %runners = (
	psycopg => [
		sub ($cluster) {
			return '/usr/bin/python3', "$dir/listen.py", $cluster->conninfo;
		},
		"WITH j AS (INSERT INTO jobs DEFAULT VALUES RETURNING id) SELECT pg_notify('jobs', id::text) FROM j"
	],
	'graphile-worker' => [
		sub ($cluster) {
			return "$dir/node_modules/.bin/graphile-worker",
			  qw(--jobs 24 --max-pool-size 24 --connection),
			  "postgres:///postgres?user=postgres&host=$cluster->{socket_dir}&port=$cluster->{port}";
		},
		"SELECT id FROM graphile_worker.add_job('record')"
	]);

sub install_runners ()
{
	require_packages('clients');
	run([ qw(cp -R), root() . '/scripts/clients/.', make_dir($dir) ]);
	run([
			qw(npm install --no-audit --no-fund --no-package-lock --ignore-scripts)
		],
		dir => $dir);
	return;
}

sub cluster_for ($name, $prefix, $scratch)
{
	my $cluster = Uncontended::Server::Cluster->new(
		name => $name,
		prefix => $prefix,
		scratch => $scratch);

	delay_flushes($cluster, 1, $scratch);
	$cluster->start->sql(
		'CREATE TABLE jobs (id bigserial); CREATE TABLE done (id bigint)');
	return $cluster;
}

sub await ($cluster, $condition, $log)
{
	my $deadline = time + 120;

	until ($cluster->sql("SELECT $condition") eq 't')
	{
		fail("waited in vain for $condition:\n" . read_file("$log"),
			'Mend what the job runner reports.')
		  if time > $deadline;
		sleep 0.02;
	}
	return;
}

sub jobs_a_second ($cluster, $name)
{
	my ($command, $add) = @{ $runners{$name} };
	my $jobs = $producers * $jobs_each;
	my $script = $cluster->{scratch}->file('add.sql', "$add;\n");
	my $log = File::Temp->new;
	my $runner = spawn(
		[ $command->($cluster) ],
		dir => $dir,
		out => $log,
		env => { NO_LOG_SUCCESS => 1 });

	await(
		$cluster,
		"count(*) > 0 FROM pg_stat_activity WHERE query ~* '^LISTEN' AND state = 'idle'",
		$log);

	my $start = time;

	Uncontended::Server::Pgbench->new($cluster->{prefix})
	  ->pgbench($cluster, qw(--no-vacuum --protocol=prepared),
		"--client=$producers", "--transactions=$jobs_each", "--file=$script");
	await($cluster, "count(DISTINCT id) >= $jobs FROM done", $log);

	my $took = time - $start;

	kill 'TERM', $runner;
	waitpid $runner, 0;

	my $runs =
	  $cluster->sql('SELECT count(*) FROM done; TRUNCATE done; VACUUM');

	fail("$name ran $jobs jobs $runs times on the $cluster->{name} server",
		'Each must run once; report this.')
	  if $runs != $jobs;
	return $jobs / $took;
}

sub client_rows ($stock, $patched)
{
	install_runners();

	my $scratch = Uncontended::Sys::Scratch->new;
	my @clusters = (
		cluster_for('stock', $stock, $scratch),
		cluster_for('patched', $patched, $scratch));
	my $row = sub ($name) {
		my $runs = interleave(
			$rounds,
			map {
				my $cluster = $_;
				($cluster->{name} => sub () { jobs_a_second($cluster, $name) }
				)
			} @clusters);

		return [ $name, @$runs{qw(stock patched)} ];
	};

	return print_rows(
		'jobs a second; each ran once',
		map { $row->($_) } sort keys %runners);
}

1;
