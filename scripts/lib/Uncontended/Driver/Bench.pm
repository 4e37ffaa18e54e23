package Uncontended::Driver::Bench;

# One stock server, and the ways to measure one run of a driver against it.
#
# A driver is "stock", "patched" or "portable", which is the patched pgbench
# without epoll.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Basename qw(dirname);
use List::Util     qw(sum);
use Uncontended::Cluster;
use Uncontended::Command qw(fail);
use Uncontended::Files   qw(make_dir read_file);
use Uncontended::Pgbench;
use Uncontended::Run qw(find_program spawn);
use Uncontended::Scratch;
use Uncontended::Sysbench;

# Arguments: the prefixes "stock" and "patched", and the name of the "log".
sub new ($class, %args)
{
	my $self = bless { %args, scratch => Uncontended::Scratch->new }, $class;

	make_dir(dirname($args{log}));
	open $self->{log_handle}, '>', $args{log}
	  or fail("cannot write $args{log}: $!", 'Name another file with --log.');

	$self->{server} = Uncontended::Cluster->new(
		prefix => $args{stock},
		name => 'stock',
		scratch => $self->{scratch}
	)->start(max_connections => 1100, autovacuum => 'off');
	$self->{client} = Uncontended::Pgbench->new($args{stock});
	$self->{client}->create_tables($self->{server}, { tables => 1 });
	$self->{server}->sql('CHECKPOINT');
	return $self;
}

# The option that makes pgbench run this text
sub script ($self, $name, $text)
{
	return '--file=' . $self->{scratch}->file("$name.sql", $text);
}

sub record ($self, $command, $output)
{
	print { $self->{log_handle} } "\$ @$command\n$output\n";
	return;
}

# The command for a run, under a tool if $wrapper names one
sub command ($self, $driver, $wrapper, @options)
{
	my $prefix = $self->{ $driver eq 'stock' ? 'stock' : 'patched' };
	my (undef, $env) = $self->{server}->client_env($prefix);

	fail(
		"$wrapper->[0] is not installed",
		"Install the package \"$wrapper->[0]\"."
	) if @$wrapper && !find_program($wrapper->[0]);

	return [
		'env',
		"LD_LIBRARY_PATH=$env->{LD_LIBRARY_PATH}",
		$driver eq 'portable' ? 'PGBENCH_EVENT_LOOP=portable' : (),
		@$wrapper,
		"$prefix/bin/pgbench",
		'--no-vacuum',
		@options,
		$self->{server}->conninfo
	];
}

# Log a run's output, and return its { transactions, tps, cpu_us }.
sub digest ($self, $command, $output, $cpu_seconds)
{
	$self->record($command, $output);

	my $report = Uncontended::Pgbench::parse_report($output)
	  // $self->{server}->failed('not every transaction succeeded',
		Uncontended::Pgbench::first_lines($output));
	return { %$report,
		cpu_us => 1e6 * $cpu_seconds / $report->{transactions} };
}

sub run_under ($self, $driver, $wrapper, @options)
{
	my $command = $self->command($driver, $wrapper, @options);

	return $self->digest($command,
		$self->{client}->run_client($self->{server}, $command));
}

# Returns { tps, cpu_us }; the latter is per transaction, over the whole run.
sub timed ($self, $driver, @options)
{
	return $self->run_under($driver, [], @options);
}

# The same for sysbench, with prepared statements
sub sysbench ($self, $clients, $seconds)
{
	my $sysbench = Uncontended::Sysbench->new($self->{stock});

	$sysbench->create_tables($self->{server}, undef);

	my $run = $sysbench->drive($self->{server}, { protocol => 'prepared' },
		$clients, { seconds => $seconds }, undef);
	$self->record(['sysbench'], $run->{output});
	return {
		tps => $run->{tps},
		cpu_us => 1e6 * $run->{driver_cpu_s} / $run->{transactions}
	};
}

# Run pgbench with progress reports.  Returns what timed does, and for each
# report { time, tps, lag_ms, cpu_ns }, the last being its CPU time so far.
sub follow ($self, $driver, @options)
{
	my $command = $self->command($driver, [], @options,
		qw(--progress=1 --progress-timestamp));
	my ($output, @reports) = (q{});
	my $cpu_before = sum((times)[ 2, 3 ]);

	pipe my $reader, my $writer or die "cannot make a pipe: $!\n";
	my $pid = spawn($command, out => $writer);
	close $writer;
	while (my $line = <$reader>)
	{
		my %report;

		$output .= $line;
		@report{qw(time tps lag_ms)} =
		  $line =~ /\Aprogress: (\S+) s, (\S+) tps(?:.* lag (\S+))?/
		  or next;
		($report{cpu_ns}) = split ' ', read_file("/proc/$pid/schedstat");
		push @reports, \%report;
	}
	waitpid $pid, 0;
	$self->{server}
	  ->failed('pgbench failed', Uncontended::Pgbench::first_lines($output))
	  if $? != 0;

	return $self->digest($command, $output,
		sum((times)[ 2, 3 ]) - $cpu_before),
	  @reports;
}

# Like timed, for a run in one thread that should settle at $tps.  Adds
# { steady_cpu_us, lag_us } over the seconds that were within 5% of that, which
# leaves out connecting, catching up afterwards, and disconnecting.
sub steady ($self, $driver, $tps, @options)
{
	my ($run, @reports) = $self->follow($driver, @options);
	my ($transactions, $cpu_us, $lag_us) = (0, 0, 0);

	for my $i (grep { abs($reports[$_]{tps} / $tps - 1) <= 0.05 }
		1 .. $#reports)
	{
		my ($from, $to) = @reports[ $i - 1, $i ];
		my $count = $to->{tps} * ($to->{time} - $from->{time});

		$transactions += $count;
		$cpu_us       += ($to->{cpu_ns} - $from->{cpu_ns}) / 1000;
		$lag_us       += $count * 1000 * ($to->{lag_ms} // 0);
	}
	fail("the run never settled at $tps tps",
		'Try again when the machine has nothing else to do.')
	  unless $transactions;

	return {
		%$run,
		steady_cpu_us => $cpu_us / $transactions,
		lag_us => $lag_us / $transactions
	};
}

# Returns { empty_reads, calls }, per 100 transactions.
sub system_calls ($self, $driver, @options)
{
	my $file = $self->{scratch}->dir . '/strace.out';
	my $run =
	  $self->run_under($driver, [ 'strace', "--output=$file" ], @options);
	my $trace = read_file($file);
	my $empty_reads = () = $trace =~ /^recvfrom\(.* = -1 EAGAIN /mg;

	return {
		empty_reads => 100 * $empty_reads / $run->{transactions},
		calls => 100 * ($trace =~ tr/\n//) / $run->{transactions},
	};
}

# The instructions in a callgrind profile, as { own, all }.  "own" counts those
# of the pgbench executable, and leaves out libpq and the C library.
sub count_instructions ($profile)
{
	my %count = (own => 0, all => 0);
	my $own;

	# The line after a call gives the callee's cost, which has lines of its own.
	for (split /\n/, $profile =~ s/^calls=.*\n.*\n//mgr)
	{
		$own = m{/pgbench\z} if /\Aob=/;
		my ($cost) = /\A\d+ (\d+)\z/ or next;
		$count{all} += $cost;
		$count{own} += $cost if $own;
	}
	return \%count;
}

sub profile ($self, $driver, @options)
{
	my $file = $self->{scratch}->dir . '/callgrind.out';

	$self->run_under(
		$driver,
		[
			qw(valgrind --tool=callgrind --compress-strings=no --compress-pos=no),
			"--callgrind-out-file=$file"
		],
		@options);
	return count_instructions(read_file($file));
}

# Returns { own, all } per transaction of one client.  Taking a short run from
# a longer one leaves out the start-up.
sub instructions ($self, $driver, @options)
{
	my ($short, $long) =
	  map { $self->profile($driver, @options, "--transactions=$_") } 100,
	  1100;

	return { map { $_ => ($long->{$_} - $short->{$_}) / 1000 } keys %$long };
}

1;
