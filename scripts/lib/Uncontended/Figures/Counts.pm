package Uncontended::Figures::Counts;

# What one "pgbench -S" query costs a server, in counts rather than time.
#
# Each count is taken for a short and a long session.  The difference leaves
# out connecting and warming up.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util               qw(reduce sum uniq);
use Time::HiRes              qw(sleep);
use Uncontended::Build::Deps qw(require_packages);
use Uncontended::Build::Tree;
use Uncontended::Compare::Workload;
use Uncontended::Figures::Rows  qw(print_rows row_of);
use Uncontended::Figures::Sides qw(cluster_of per_query);
use Uncontended::Server::Beside;
use Uncontended::Server::Pgbench;
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Files     qw(read_file);
use Uncontended::Sys::Run       qw(run);
use Uncontended::Sys::Scratch;

our @EXPORT_OK =
  qw(counting_cluster count_lwlocks count_system_calls count_page_faults count_rows
  count_workload shared_memory_mb);

my @counting =
  qw(shared_preload_libraries pg_contention uncontended.track_lwlocks on);

# The queries of the short and the long session, for workloads that are slow.
my %lengths = (partitions => [ 200, 600 ], subtransactions => [ 10, 30 ]);

# On x86-64, the instructions that take a spinlock, and those in LockBufHdr.
my ($swap, $any_atomic) = ('lock xchg +%\w+[lb],', 'lock ');
my @spinlocks = (
	[
		"dropping a table of one page: the free list's spinlock",
		StrategyFreeBuffer => $swap,
		'CREATE TABLE brief AS SELECT 1; DROP TABLE brief',
		20
	],
	[
		"a read by key: buffer headers' spinlocks",
		LockBufHdr => $any_atomic,
		'TABLE pgbench_accounts ORDER BY aid LIMIT 1'
	],
	[
		"a commit: WAL's info_lck",
		'XLogFlush|XLogWrite|GetInsertRecPtr' => $swap,
		"SELECT pg_logical_emit_message(true, '', '')"
	]);

sub counting_cluster ($name, $prefix, $scratch, $scale = 1)
{
	my $cluster = cluster_of($name, $scratch, prefix => $prefix);

	$cluster->start(autovacuum => 'off');
	Uncontended::Server::Pgbench->new($prefix, $scale)
	  ->create_tables($cluster);
	return $cluster;
}

sub query ($cluster, $protocol, $count, $script = '--select-only')
{
	Uncontended::Server::Pgbench->new($cluster->{prefix})
	  ->pgbench($cluster, qw(--no-vacuum --random-seed=1),
		"--protocol=$protocol", "--transactions=$count", $script);
	return;
}

sub warm ($cluster, @settings)
{
	$cluster->start(autovacuum => 'off', @settings);
	$cluster->sql('CREATE EXTENSION IF NOT EXISTS pg_prewarm;'
		  . "SELECT pg_prewarm('pgbench_accounts'), pg_prewarm('pgbench_accounts_pkey')"
	);
	return;
}

sub start_counting ($cluster, @settings)
{
	warm($cluster, @counting, @settings);
	$cluster->sql('CREATE EXTENSION IF NOT EXISTS pg_contention');
	return;
}

sub lwlocks_per_query ($cluster, $protocol, $script, @lengths)
{
	my $sql = 'SELECT tranche, shared + exclusive FROM pg_contention_lwlocks';
	my $measure = sub ($count) {
		$cluster->sql('SELECT pg_contention_reset()');
		query($cluster, $protocol, $count, $script);
		return { split /[|\n]/, $cluster->sql($sql) };
	};

	query($cluster, $protocol, 10, $script);
	return per_query($measure, @lengths);
}

# For these, the server must have the counters' patch and pg_contention.
sub count_lwlocks ($cluster, $protocol, $script = '--select-only', @settings)
{
	start_counting($cluster, @settings);
	return lwlocks_per_query($cluster, $protocol, $script);
}

sub count_workload ($cluster, $name)
{
	my $workload = Uncontended::Compare::Workload->find($name);
	my $driver = Uncontended::Server::Pgbench->new($cluster->{prefix});

	start_counting($cluster, 'uncontended.fast_path_slots' => 4096);
	$cluster->sql($workload->{setup});

	my @beside = map {
		Uncontended::Server::Beside->try_open($driver, $cluster, $workload,
			$_, $cluster->{scratch})
	} $workload->beside;

	$cluster->sql($workload->{before} // '');
	return lwlocks_per_query(
		$cluster, 'prepared',
		'--file=' . root() . "/scripts/workloads/$name.sql",
		@{ $lengths{$name} });
}

sub shared_memory_mb ($cluster)
{
	$cluster->stop;
	return 0 + run(
		[
			"$cluster->{prefix}/bin/postgres",
			'-D',
			$cluster->{data},
			qw(-c shared_buffers=8GB -c max_connections=200 -C shared_memory_size)
		],
		$cluster->client_env,
		as_runner => 1);
}

# Run the whole server under a tool that writes $dir/out.PID for each process.
# Returns the file of the backend that ran the queries, which is the busiest.
sub under_tool ($cluster, $tool, $settings, $weigh, $work)
{
	my $dir = $cluster->{scratch}->dir;

	$cluster->stop;
	$cluster->run_under($tool);
	warm($cluster, @$settings);
	sleep 0.5;    # for that session to write its file

	my $sessions =
	  "SELECT 1 FROM pg_stat_activity WHERE application_name = 'pgbench'";
	my %earlier = map { $_ => 1 } glob "$dir/out.*";
	my $result = per_query(
		sub ($count) {
			$work->($count);
			sleep 0.05 while $cluster->sql($sessions);
			sleep 0.5;

			my @new = grep { !$earlier{$_}++ } glob "$dir/out.*";
			return
			  reduce { ($a->{total} // 0) > ($b->{total} // 0) ? $a : $b }
			  map { $weigh->(read_file($_)) } @new;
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
	my $work = sub ($n) { query($cluster, $protocol, $n, "--file=$script") };
	my $weigh = sub ($trace) {
		my %calls;
		$calls{$_}++ for map { ($_, 'total') } $trace =~ /^(\w+)\(/mg;
		return \%calls;
	};

	return under_tool($cluster, "strace -D -ff -o $dir/out", [], $weigh,
		$work);
}

sub instructions ($cluster, $protocol, @settings)
{
	my $out = $cluster->{scratch}->dir . '/out.%p';
	my $tool = "valgrind --quiet --tool=callgrind --callgrind-out-file=$out";
	my $weigh =
	  sub ($text) { +{ total => $text =~ /^totals: (\d+)/m ? $1 : 0 } };
	my $work = sub ($count) { query($cluster, $protocol, $count) };

	return under_tool($cluster, $tool, \@settings, $weigh, $work)->{total};
}

# Some functions' spinlocks for one run of a script.  A slow one gets $fewer runs.
sub spinlocks ($cluster, $functions, $instruction, $sql, $fewer = 1)
{
	my $out = $cluster->{scratch}->dir . '/out.%p';
	my $tool = "valgrind --quiet --tool=callgrind --callgrind-out-file=$out "
	  . '--dump-instr=yes --dump-line=no --compress-pos=no --compress-strings=no';
	my $script = $cluster->{scratch}->file('spin.sql', "$sql;\n");
	my $server = "$cluster->{prefix}/bin/postgres";
	my $atomics = $cluster->{atomics} //=
	  [ grep { /\tlock / } split /\n/, run([ qw(objdump -d), $server ]) ];
	my $addresses = join '|', map { /\A +(\w+):.*\t$instruction/ } @$atomics;
	my $weigh = sub ($text) {
		my $own = join '', $text =~ /^fn=(?:$functions)\n(.*?\n)\n/msg;

		return {
			total => sum(0, $text =~ /^totals: (\d+)/m),
			locks => sum(0, $own =~ /^0x(?:$addresses) (\d+)$/mg)
		};
	};
	my $work = sub ($count) {
		query($cluster, 'prepared', $count / $fewer, "--file=$script");
	};

	return [
		$fewer * under_tool($cluster, $tool, [], $weigh, $work)->{locks} ];
}

# Page faults for each megabyte that a new session writes to fresh WAL buffers.
sub count_page_faults ($cluster)
{
	my $faults =
	  q{SELECT split_part(split_part(pg_read_file('/proc/self/stat'), ') ', 2), ' ', 8);};
	my $write =
	  q{SELECT count(pg_logical_emit_message(true, '', repeat(repeat('0', 1024), 1024))) FROM generate_series(1, 32);};

	$cluster->start(autovacuum => 'off', wal_buffers => '64MB');
	$cluster->sql($write x 2);

	my ($before, undef, $after) = split /\n/,
	  $cluster->sql($faults . $write . $faults);
	return ($after - $before) / 32;
}

# A row for each thing that either side does at least once in twenty queries.
sub rows_for ($title, $base, $test)
{
	my $often = sub ($side) {
		grep { $side->{$_} >= 0.05 } keys %$side;
	};
	my @names = sort map { $often->($_) } $base, $test;

	return map { row_of("$title: $_", $_, [$base], [$test]) } uniq @names;
}

sub protocol_rows ($protocol, $stock, $counted, $patched)
{
	my @locks = map { count_lwlocks($_, $protocol) } $counted, $patched;
	my @calls = map { count_system_calls($_, $protocol) } $stock, $patched;
	my $cost =
	  sub ($server, @set) { [ instructions($server, $protocol, @set) ] };
	my @ids = (compute_query_id => 'on');
	my ($plain, $with_ids) = ($cost->($stock), $cost->($stock, @ids));
	my ($off, $on) = ($cost->($counted), $cost->($counted, @ids, @counting));
	my $title = "$protocol: instructions";

	return rows_for("$protocol: LWLock", @locks),
	  rows_for("$protocol: system call", @calls),
	  [ $title, $plain, $cost->($patched) ],
	  [ "$title, counters' patch alone, off", $plain, $off ],
	  [ "$title, counters on, query IDs on both sides", $with_ids, $on ],
	  [ "$title, stock's own query IDs", $plain, $with_ids ];
}

sub count_rows ()
{
	require_packages('check', 'measure');

	# Stock cannot count its locks, so it gets the one patch that does.
	my $scratch = Uncontended::Sys::Scratch->new;
	my @builds =
	  map { Uncontended::Build::Tree->named($_) } qw(stock counted patched);
	my @clusters =
	  map { counting_cluster($_->{name}, $_->installed, $scratch) } @builds;
	my @faults = map { [ count_page_faults($_) ] } @clusters[ 0, 2 ];
	my @rows = map { protocol_rows($_, @clusters) } qw(simple prepared);
	my @large = map {
		counting_cluster("large-$_->{name}", $_->installed, $scratch, 25)
	} @builds[ 1, 2 ];
	my $only = sub ($title, $lock, @sides) {
		row_of("$title: $lock", $lock, map { [$_] } @sides);
	};

	push @rows,
	  $only->(
		'scale 25 in 512MB of buffers',
		'BufferMapping',
		map { count_lwlocks($_, qw(prepared -S shared_buffers 512MB)) }
		  @large),
	  $only->(
		'24 partitions, with fast_path_slots = 4096',
		'LockManager',
		map { count_workload($_, 'partitions') } @clusters[ 1, 2 ]),
	  $only->(
		'beside 70 savepoints',
		'SubtransSLRU',
		map { count_workload($_, 'subtransactions') } @clusters[ 1, 2 ]),
	  [
		'MB of shared memory, with 8GB of buffers and 200 connections',
		map { [ shared_memory_mb($_) ] } @clusters[ 0, 2 ]
	  ];

	for my $spinlock (run([qw(uname -m)]) =~ /x86_64/ ? @spinlocks : ())
	{
		my ($title, @how) = @$spinlock;

		push @rows, [ $title, map { spinlocks($_, @how) } @clusters[ 0, 2 ] ];
	}
	return print_rows('for each query, stock and patched',
		@rows,
		[ 'page faults for a megabyte of WAL in a new session', @faults ]);
}

1;
