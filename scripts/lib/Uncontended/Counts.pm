package Uncontended::Counts;

# What one "pgbench -S" query costs a server, in counts rather than time.
#
# Each count is taken for a short and a long session.  The difference leaves
# out connecting and warming up.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util  qw(max);
use Time::HiRes qw(sleep);
use Uncontended::Cluster;
use Uncontended::Files qw(read_file);
use Uncontended::Pgbench;

our @EXPORT_OK =
  qw(counting_cluster count_lwlocks count_system_calls count_instructions);

my ($short, $long) = (1000, 3000);

sub counting_cluster ($name, $prefix, $scratch)
{
	my $cluster = Uncontended::Cluster->new(
		name => $name,
		prefix => $prefix,
		scratch => $scratch);

	$cluster->start(autovacuum => 'off');
	Uncontended::Pgbench->new($prefix)
	  ->create_tables($cluster, { tables => 1 });
	return $cluster;
}

sub query ($cluster, $protocol, $count, $script = '--select-only')
{
	Uncontended::Pgbench->new($cluster->{prefix})
	  ->pgbench($cluster, qw(--no-vacuum --random-seed=1),
		"--protocol=$protocol", "--transactions=$count", $script);
	return;
}

# $measure takes a number of queries and returns { what => count }.
sub per_query ($measure)
{
	my ($few, $many) = map { $measure->($_) } $short, $long;

	return {
		map { $_ => ($many->{$_} - ($few->{$_} // 0)) / ($long - $short) }
		  keys %$many
	};
}

sub warm ($cluster, @settings)
{
	$cluster->start(autovacuum => 'off', @settings);
	$cluster->sql('CREATE EXTENSION IF NOT EXISTS pg_prewarm;'
		  . "SELECT pg_prewarm('pgbench_accounts'), pg_prewarm('pgbench_accounts_pkey')"
	);
	return;
}

# The server must have the counters' patch and pg_contention.
sub count_lwlocks ($cluster, $protocol)
{
	warm(
		$cluster,
		shared_preload_libraries => 'pg_contention',
		track_lwlocks => 'on');
	$cluster->sql('CREATE EXTENSION IF NOT EXISTS pg_contention');
	query($cluster, $protocol, 10);
	return per_query(
		sub ($count) {
			$cluster->sql('SELECT pg_contention_reset()');
			query($cluster, $protocol, $count);
			return {
				split /[|\n]/,
				$cluster->sql(
					'SELECT tranche, shared + exclusive FROM pg_contention_lwlocks'
				)
			};
		});
}

# Run the whole server under a tool that writes $dir/out.PID for each process.
# Returns the file of the backend that ran the queries, which is the busiest.
sub under_tool ($cluster, $tool, $settings, $weigh, $work)
{
	my $dir = $cluster->{scratch}->dir;

	$cluster->stop;
	$cluster->run_under($tool);
	warm($cluster, @$settings);

	my %earlier = map { $_ => 1 } glob "$dir/out.*";
	my $result = per_query(
		sub ($count) {
			$work->($count);
			sleep 0.05
			  while $cluster->sql(
				"SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'"
			  );
			sleep 0.5;

			my @new = map { read_file($_) }
			  grep { !$earlier{$_}++ } glob "$dir/out.*";
			my @weighed = map { $weigh->($_) } @new;
			my $most = max(map { $_->{total} // 0 } @weighed);
			return (grep { ($_->{total} // 0) == $most } @weighed)[0];
		});

	$cluster->stop;
	$cluster->run_under(undef);
	unlink glob "$dir/out.*";
	return $result;
}

# The client is held back, or it would always be ahead of a traced server.
sub count_system_calls ($cluster, $protocol)
{
	my $dir = $cluster->{scratch}->dir;
	my $script = $cluster->{scratch}->file('paced.sql', <<'END');
\set aid random(1, 100000)
SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
\sleep 300 us
END

	return under_tool(
		$cluster,
		"strace --daemonize -ff -o $dir/out",
		[],
		sub ($trace) {
			my %calls;
			$calls{$_}++ for map { ($_, 'total') } $trace =~ /^(\w+)\(/mg;
			return \%calls;
		},
		sub ($count) { query($cluster, $protocol, $count, "--file=$script") }
	);
}

sub count_instructions ($cluster, $protocol, @settings)
{
	my $dir = $cluster->{scratch}->dir;

	return under_tool(
		$cluster,
		"valgrind --quiet --tool=callgrind --callgrind-out-file=$dir/out.%p",
		\@settings,
		sub ($profile) {
			return { total => ($profile =~ /^totals: (\d+)/m)[0] // 0 };
		},
		sub ($count) { query($cluster, $protocol, $count) })->{total};
}

1;
