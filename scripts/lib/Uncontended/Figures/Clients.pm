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
use Time::HiRes                        qw(sleep time);
use Uncontended::Figures::Applications qw(install_clients);
use Uncontended::Figures::Rows         qw(print_rows);
use Uncontended::Figures::Sides        qw(cluster_of paired);
use Uncontended::Server::FlushDelay    qw(delay_flushes);
use Uncontended::Server::Pgbench;
use Uncontended::Sys::Child;
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Scratch;

our @EXPORT_OK = qw(client_rows);

my ($producers, $jobs_each, $rounds) = (32, 60, 4);

# For each: its command but for the server, and the statement that adds a job.
my %runners = (
	psycopg => [
		'/usr/bin/python3 listen.py',
		"WITH j AS (INSERT INTO jobs DEFAULT VALUES RETURNING id) SELECT pg_notify('jobs', id::text) FROM j"
	],
	'graphile-worker' => [
		'node_modules/.bin/graphile-worker --jobs 24 --max-pool-size 24 --connection',
		"SELECT id FROM graphile_worker.add_job('record')"
	]);

sub await ($cluster, $condition, $runner)
{
	my $deadline = time + 120;

	until ($cluster->sql("SELECT $condition") eq 't')
	{
		fail("waited in vain for $condition:\n" . $runner->output,
			'Mend what the job runner reports.')
		  if time > $deadline;
		sleep 0.02;
	}
	return;
}

sub jobs_a_second ($cluster, $name, $dir)
{
	my ($command, $add) = @{ $runners{$name} };
	my $jobs = $producers * $jobs_each;
	my $script = $cluster->{scratch}->file('add.sql', "$add;\n");
	my $url =
	  "postgres:///postgres?user=postgres&host=$cluster->{socket_dir}&port=$cluster->{port}";
	my $runner = Uncontended::Sys::Child->new(
		[ split(' ', $command), $url ],
		dir => $dir,
		env => { NO_LOG_SUCCESS => 1 });

	await(
		$cluster,
		"count(*) > 0 FROM pg_stat_activity WHERE query ~* '^LISTEN' AND state = 'idle'",
		$runner);

	my $start = time;

	Uncontended::Server::Pgbench->new($cluster->{prefix})
	  ->pgbench($cluster, qw(--no-vacuum --protocol=prepared),
		"--client=$producers", "--transactions=$jobs_each", "--file=$script");
	await($cluster, "count(DISTINCT id) >= $jobs FROM done", $runner);

	my $took = time - $start;

	$runner->signal('TERM');
	$runner->succeeded;

	my $runs =
	  $cluster->sql('SELECT count(*) FROM done; TRUNCATE done; VACUUM');

	fail("$name ran $jobs jobs $runs times on the $cluster->{name} server",
		'Each must run once; report this.')
	  if $runs != $jobs;
	return $jobs / $took;
}

sub client_rows ()
{
	my $dir = install_clients();
	my $scratch = Uncontended::Sys::Scratch->new;
	my @clusters = map { cluster_of($_, $scratch) } qw(stock patched);
	my $row = sub ($name) {
		[
			$name,
			paired(
				$rounds, sub ($on) { jobs_a_second($on, $name, $dir) },
				@clusters)
		];
	};

	for my $cluster (@clusters)
	{
		delay_flushes($cluster, 1, $scratch);
		$cluster->start->sql(
			'CREATE TABLE jobs (id bigserial); CREATE TABLE done (id bigint)'
		);
	}
	return print_rows(
		'jobs a second; each ran once',
		map { $row->($_) } sort keys %runners);
}

1;
