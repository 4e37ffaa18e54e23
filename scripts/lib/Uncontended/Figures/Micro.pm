package Uncontended::Figures::Micro;

# The microbenchmarks, and the rate that no server can beat.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Figures::Rows  qw(print_rows);
use Uncontended::Figures::Sides qw(cluster_of disk paired prefix_of);
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Run       qw(run);
use Uncontended::Sys::Scratch;

our @EXPORT_OK = qw(micro_rows limit_rows);

# Each side is a function that returns a number.
sub row ($title, $rounds, @sides)
{
	return [ $title, paired($rounds, sub ($side) { $side->() }, @sides) ];
}

# Build scripts/c/NAME.c.  Returns a maker of sides that run it with arguments.
sub program ($name, $scratch)
{
	my $prefix = prefix_of('patched');
	my $path = $scratch->dir . "/$name";
	my @flags = ("-I$prefix/include/postgresql/server", "-L$prefix/lib");
	my $source = root() . "/scripts/c/$name.c";

	run([
			qw(cc -O2 -D_GNU_SOURCE -o), $path,
			$source, @flags,
			qw(-lpgcommon -lpgport -lm)
		]);
	return sub (@args) {
		return sub () { 0 + (run([ $path, @args ]) || 0) }
	};
}

sub bench_cluster ($side, $scratch)
{
	my $cluster = cluster_of($side, $scratch)->start(
		shared_preload_libraries => 'pg_contention',
		'pg_contention.sample_interval' => 0);

	$cluster->sql('CREATE EXTENSION pg_contention');
	return $cluster;
}

sub micro_rows ()
{
	my $scratch = Uncontended::Sys::Scratch->new;
	my $crc = program('crc-rate', $scratch);
	my ($stock, $patched) =
	  map { bench_cluster($_, $scratch) } qw(stock patched);
	my $bench = sub ($cluster, $call) {
		return
		  sub () { 0 + $cluster->sql("SELECT pg_contention_bench_$call") }
	};
	my $locks =
	  sub ($stride) { $bench->($patched, "lwlocks(2, 3000000, $stride)") };

	my @vxid = map { $bench->($_, 'vxid(2, 5000000)') } $stock, $patched;

	# It prints nothing on a platform that has no such code.
	my @sizes = $crc->(1, 8192)->() ? (64, 1024, 8192, 1024 * 1024) : ();
	my @rows = row('VXID lock, stock and patched', 10, @vxid);

	push @rows,
	  row("LWLocks $_ and 64 bytes apart", 10, map { $locks->($_) } $_, 64)
	  for 24, 128;
	push @rows,
	  row(
		"CRC of $_ bytes, one stream and three",
		10,
		$crc->(1, $_),
		$crc->(3, $_)) for @sizes;
	return print_rows('ns an operation', @rows);
}

sub limit_rows ()
{
	my ($memory, $drive) =
	  map { Uncontended::Sys::Scratch->new($_) } '/dev/shm', disk();
	my $limit = program('wal-limit', $drive);
	my $row = sub ($title, $scratch, $bytes) {
		row($title, 3,
			map { $limit->($scratch->dir . '/wal', $bytes, $_ * 1024) } 128,
			16 * 1024);
	};

	return print_rows(
		'MB/s with a ring of 128kB, and of 16MB',
		$row->('1 MB records, tmpfs', $memory, 1024 * 1024),
		$row->('64 kB records, tmpfs', $memory, 64 * 1024),
		$row->('1.8 kB records, disk', $drive, 1800));
}

1;
