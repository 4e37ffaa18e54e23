package Uncontended::Figures::HugePages;

# What huge pages without a reservation cost, in memory and just after a start;
# and a reservation, to set beside them.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                  qw(max sum0);
use Time::HiRes                 qw(sleep time);
use Uncontended::Figures::Rows  qw(print_rows row_of);
use Uncontended::Figures::Sides qw(cluster_of paired);
use Uncontended::Server::Log;
use Uncontended::Server::Pgbench;
use Uncontended::Sys::Cpu   qw(children_of);
use Uncontended::Sys::Files qw(read_file try_write);
use Uncontended::Sys::Scratch;

our @EXPORT_OK = qw(huge_page_rows start_rows with_reserved_pages);

my $pool = '/proc/sys/vm/nr_hugepages';

sub set_pool ($pages)
{
	return try_write($pool, '>', $pages) && read_file($pool) >= $pages;
}

# Reserve this many more MB while $work runs.  False if we may not.
sub with_reserved_pages ($mb, $work)
{
	return 0 unless -w $pool;

	my $before = 0 + read_file($pool);
	my ($kb) = read_file('/proc/meminfo') =~ /^Hugepagesize: +(\d+)/m;
	my $done = eval {
		set_pool($before + 1 + int $mb * 1024 / $kb) && ($work->(), 1)[-1];
	};
	my $error = $@;

	set_pool($before);
	die $error if $error;
	return $done;
}

sub seconds_for ($work)
{
	my $began = time;

	$work->();
	return time - $began;
}

# Each page once, however many processes have it, and their page tables.
sub memory_mb ($server)
{
	my @files =
	  map { ("/proc/$_/smaps_rollup", "/proc/$_/status") } $server->pid,
	  children_of($server->pid);

	return sum0(map { read_file($_) =~ /^(?:Pss|VmPTE):\s+(\d+)/mg } @files)
	  / 1024;
}

sub crash ($server)
{
	my $starts =
	  sub () { scalar(() = read_file($server->{log}) =~ /ready to accept/g) };
	my $before = $starts->();

	kill 'KILL', $server->{victim};
	sleep 0.002 while $starts->() == $before;
	return;
}

sub large_start ($server)
{
	my %run = (start =>
		  seconds_for(sub () { $server->start(shared_buffers => '16GB') }));

	sleep 3;
	$run{memory} = memory_mb($server);
	($server->{victim}) = $server->writers;
	$run{crash} = seconds_for(sub () { crash($server) });
	$server->stop;
	return \%run;
}

sub huge_page_rows ()
{
	my $scratch = Uncontended::Sys::Scratch->new('/var/tmp');
	my @runs = paired(4, \&large_start,
		map { cluster_of($_, $scratch) } qw(stock patched));

	return print_rows(
		'huge pages',
		row_of('16GB of buffers: seconds to start', start => @runs),
		row_of(
			'16GB of buffers: seconds to restart after a crash',
			crash => @runs),
		row_of('16GB of buffers: MB in use when idle', memory => @runs));
}

# The reads in each second after a start, from a log of a tenth of them, and
# the longest time in which none of those ended.
sub first_seconds ($server, $driver)
{
	my $prefix = $server->{scratch}->dir . '/reads';

	$driver->pgbench($server->restart,
		qw(-n -S -M prepared -c 200 -j 2 -T 5 --log --sampling-rate=0.1),
		"--log-prefix=$prefix");
	$server->stop;

	my $log = Uncontended::Server::Log->take({ prefix => $prefix });
	my @ends = map { $log->end($_) } 0 .. $log->rank('Inf') - 1;
	my %run =
	  (stall => 1000 * max map { $ends[$_] - $ends[ $_ - 1 ] } 1 .. $#ends);

	$run{ 1 + int $_ - $ends[0] } += 10 for @ends;
	return \%run;
}

sub start_rows ()
{
	my $scratch = Uncontended::Sys::Scratch->new('/dev/shm');
	my @servers = map { cluster_of($_, $scratch) } qw(stock patched);
	my $driver = Uncontended::Server::Pgbench->new($servers[0]{prefix});

	for my $server (@servers)
	{
		$server->start(
			shared_buffers => '512MB',
			max_connections => 250,
			autovacuum => 'off');
		$driver->pgbench($server, qw(-i -s 25));
		$server->stop;
	}
	my @runs = paired(6, sub ($on) { first_seconds($on, $driver) }, @servers);

	return print_rows(
		'reads a second by 200 clients',
		(map { row_of("second $_ after a start", $_, @runs) } 1 .. 4),
		row_of('the longest stall after a start, ms', stall => @runs));
}

1;
