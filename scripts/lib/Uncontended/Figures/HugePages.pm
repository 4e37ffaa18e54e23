package Uncontended::Figures::HugePages;

# What huge pages without a reservation cost, and how soon they come; and a
# reservation, to set beside them.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                  qw(sum0);
use Time::HiRes                 qw(sleep time);
use Uncontended::Compare::Pairs qw(each_round);
use Uncontended::Figures::Rows  qw(print_rows row_of);
use Uncontended::Server::Cluster;
use Uncontended::Server::Pgbench;
use Uncontended::Sys::Child;
use Uncontended::Sys::Cpu   qw(children_of);
use Uncontended::Sys::Files qw(read_file);
use Uncontended::Sys::Scratch;

our @EXPORT_OK = qw(huge_page_rows with_reserved_pages);

my $pool = '/proc/sys/vm/nr_hugepages';

sub set_pool ($pages)
{
	open my $out, '>', $pool or return 0;
	print {$out} $pages;
	return close($out) && read_file($pool) >= $pages;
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

# From when the data is in the buffers, with the clients at work, until that
# much is huge.
sub seconds_until_huge ($server, $clients)
{
	my $pgbench = [
		"$server->{prefix}/bin/pgbench",
		qw(-n -S -M prepared -j 2 -T 120 -c),
		$clients,
		$server->conninfo
	];

	$server->stop;
	$server->start(shared_buffers => '512MB', max_connections => 250);
	$server->sql(
		'ALTER SYSTEM SET uncontended.huge_pages = off; SELECT pg_reload_conf()'
	);
	my $bytes = $server->sql(
		q{SELECT 8192 * (pg_prewarm('pgbench_accounts') + pg_prewarm('pgbench_accounts_pkey'))}
	);
	my $load = Uncontended::Sys::Child->new($pgbench, $server->client_env);

	sleep 3;
	return 0 + $server->sql(<<"END") =~ s/.*\n//sr;
ALTER SYSTEM RESET uncontended.huge_pages;
SELECT clock_timestamp() AS began, pg_reload_conf() \\gset
DO 'BEGIN FOR i IN 1 .. 2000 LOOP
  EXIT WHEN pg_size_bytes(current_setting(''uncontended.huge_memory'')) >= $bytes;
  PERFORM pg_sleep(0.05); END LOOP; END';
SELECT extract(epoch FROM clock_timestamp() - :'began');
END
}

sub huge_page_rows ($stock, $patched)
{
	my $scratch = Uncontended::Sys::Scratch->new('/var/tmp');
	my %prefix = (stock => $stock, patched => $patched);
	my %servers = map {
		$_ => Uncontended::Server::Cluster->new(
			name => $_,
			prefix => $prefix{$_},
			scratch => $scratch)
	} keys %prefix;
	my $ours = $servers{patched};
	my %runs;

	each_round(
		1, 4,
		[qw(stock patched)],
		sub ($, @order) {
			push @{ $runs{$_} }, large_start($servers{$_}) for @order;
		});
	$ours->start->sql('CREATE EXTENSION pg_prewarm');
	Uncontended::Server::Pgbench->new($ours->{prefix})
	  ->pgbench($ours, qw(-i -s 25));

	my $row = sub ($label, $figure) {
		row_of("16GB of buffers: $label", $figure, @runs{qw(stock patched)});
	};

	return print_rows(
		'huge pages',
		$row->('seconds to start', 'start'),
		$row->('seconds to restart after a crash', 'crash'),
		$row->('MB in use when idle', 'memory'),
		[
			'seconds until 375MB are huge, under 8 clients and under 200',
			map { [ seconds_until_huge($ours, $_) ] } 8,
			200
		]);
}

1;
