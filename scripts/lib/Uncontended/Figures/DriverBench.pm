package Uncontended::Figures::DriverBench;

# One stock server, and the ways to measure one run of a driver against it.
#
# A driver is "stock", "patched", "sysbench" or "portable", which is the patched
# pgbench without epoll.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use File::Basename              qw(dirname);
use Uncontended::Figures::Sides qw(cluster_of per_query);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(make_dir read_file);
use Uncontended::Server::Pgbench;
use Uncontended::Sys::Scratch;
use Uncontended::Server::Sysbench;

# Arguments: the prefixes "stock" and "patched", and the name of the "log".
sub new ($class, %args)
{
	my $self = bless { %args, scratch => Uncontended::Sys::Scratch->new },
	  $class;

	make_dir(dirname($args{log}));
	open $self->{log_handle}, '>', $args{log}
	  or fail("cannot write $args{log}: $!", 'Name another file with --log.');

	$self->{server} =
	  cluster_of('stock', $self->{scratch}, prefix => $args{stock})
	  ->start(max_connections => 1100, autovacuum => 'off');
	$self->{client} = Uncontended::Server::Pgbench->new($args{stock});
	$self->{client}->create_tables($self->{server});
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
	my @env = "LD_LIBRARY_PATH=$env->{LD_LIBRARY_PATH}";
	my @pgbench = ("$prefix/bin/pgbench", '--no-vacuum', @options);

	push @env, 'PGBENCH_EVENT_LOOP=portable' if $driver eq 'portable';
	return [ 'env', @env, @$wrapper, @pgbench, $self->{server}->conninfo ];
}

# Log a run's output, and return its { transactions, tps, cpu_us }.
sub run_under ($self, $driver, $wrapper, @options)
{
	my $command = $self->command($driver, $wrapper, @options);
	my ($output, $cpu) =
	  $self->{client}->run_client($self->{server}, $command);
	my $report = Uncontended::Server::Pgbench::parse_report($output)
	  // $self->{server}->failed('not every transaction succeeded', $output);

	$self->record($command, $output);
	return { %$report, cpu_us => 1e6 * $cpu / $report->{transactions} };
}

# Returns { tps, cpu_us }; the latter is per transaction, over the whole run.
sub timed ($self, $driver, @options)
{
	return $self->run_under($driver, [], @options) if $driver ne 'sysbench';

	my ($clients) = "@options" =~ /--client=(\d+)/;
	my $sysbench = Uncontended::Server::Sysbench->new($self->{stock});

	$sysbench->create_tables($self->{server});

	my $run = $sysbench->drive($self->{server}, { protocol => 'prepared' },
		$clients, 1);
	$self->record(['sysbench'], $run->{output});
	return { %$run,
		cpu_us => 1e6 * $run->{driver_cpu_s} / $run->{transactions} };
}

# Returns { cpu_us } without connecting and disconnecting, by taking a short
# run from one that is three times as long.
sub settled ($self, $driver, $each, @options)
{
	my ($short, $long) =
	  map { $self->timed($driver, @options, "--transactions=$_") } $each,
	  3 * $each;

	return { cpu_us => (3 * $long->{cpu_us} - $short->{cpu_us}) / 2 };
}

sub system_calls ($self, $driver, @options)
{
	my $file = $self->{scratch}->dir . '/strace.out';
	my $run =
	  $self->run_under($driver, [ 'strace', "--output=$file" ], @options);
	my $trace = read_file($file);
	my $empty_reads = () = $trace =~ /^recvfrom\(.* = -1 EAGAIN /mg;

	return {
		'empty reads in 100 transactions' => 100 *
		  $empty_reads /
		  $run->{transactions},
		'system calls in 100 transactions' => 100 *
		  ($trace =~ tr/\n//) /
		  $run->{transactions},
	};
}

# The instructions in a callgrind profile.  "own" counts those of the pgbench
# executable, and leaves out libpq and the C library.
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
	return { map { ("$_ instructions" => $count{$_}) } keys %count };
}

sub profile ($self, $driver, @options)
{
	my $file = $self->{scratch}->dir . '/callgrind.out';
	my @tool =
	  qw(valgrind --tool=callgrind --compress-strings=no --compress-pos=no);

	$self->run_under($driver, [ @tool, "--callgrind-out-file=$file" ],
		@options);
	return count_instructions(read_file($file));
}

# Per transaction of one client.  Taking a short run from a longer one leaves
# out the start-up.
sub instructions ($self, $driver, @options)
{
	my $measure = sub ($count) {
		$self->profile($driver, @options, "--transactions=$count");
	};

	return per_query($measure, 100, 1100);
}

1;
