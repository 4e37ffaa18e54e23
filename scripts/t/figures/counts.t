# The locks and system calls that the patches remove stay removed.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use Uncontended::Figures::Counts qw(count_workload shared_memory_mb
  count_lwlocks count_page_faults count_system_calls counting_cluster);
use Uncontended::Sys::Scratch;

my $scratch = Uncontended::Sys::Scratch->new;
my ($stock, $patched) =
  map { counting_cluster(lc, $ENV{"${_}_PREFIX"}, $scratch) }
  qw(STOCK PATCHED);

sub counts_are ($counts, $title, %expected)
{
	cmp_ok(abs(($counts->{$_} // 0) - $expected{$_}),
		'<', 0.2, "$title: $expected{$_} $_")
	  or diag explain $counts
	  for sort keys %expected;
	return;
}

for my $protocol (qw(simple prepared))
{
	counts_are(
		count_lwlocks($patched, $protocol), $protocol,
		ProcArray => 0,
		LockFastPath => 3,
		BufferMapping => 0,
		BufferContent => 3);
	counts_are(
		count_system_calls($patched, $protocol), $protocol,
		lseek => 0,
		recvfrom => 1,
		sendto => 1,
		total => 3);
}
counts_are(
	count_system_calls($stock, 'simple'),
	'stock, to show that they can be seen',
	lseek => 2);

my $record = $scratch->file('record.sql',
	"SELECT pg_logical_emit_message(true, '', repeat('0', 9000));\n");
counts_are(
	count_lwlocks($patched, 'prepared', "--file=$record"), 'a page of WAL',
	WALBufMapping => 0,
	WALInsert => 2);
cmp_ok(
	count_page_faults($patched),
	'<',
	count_page_faults($stock) / 2,
	'a new session maps WAL buffers with fewer faults');

# Each also shows that its query did run, and was counted.
sub is_below ($counts, $lock, $limit, $title)
{
	return ok($counts->{BufferContent} > 1
		  && ($counts->{$lock} // 0) < $limit,
		"$title: under $limit $lock")
	  || diag explain $counts;
}

# Scale 25 nearly fills these buffers.
my $large = counting_cluster('large', $ENV{PATCHED_PREFIX}, $scratch, 25);
is_below(
	count_lwlocks($large, qw(prepared -S shared_buffers 512MB)),
	BufferMapping => 0.1,
	'a full pool');
is_below(
	count_workload($patched, 'partitions'),
	LockManager => 0.05,
	'24 partitions');
is_below(
	count_workload($patched, 'subtransactions'),
	SubtransSLRU => 100,
	'beside 70 savepoints');
cmp_ok(
	shared_memory_mb($patched),
	'<',
	1.01 * shared_memory_mb($stock),
	'shared memory grows by under 1%');

done_testing();
