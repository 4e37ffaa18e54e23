package Uncontended::Check::Mutants;

# Faults to put back into the C, and the test that must catch each.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
our @EXPORT_OK = qw(mutants);

my $ring = 'src/backend/access/transam/xlogring.c';
my $xlog = 'src/backend/access/transam/xlog.c';
my $cv = 'src/backend/storage/lmgr/crit_condition_variable.c';
my $wal_tests = 'src/test/modules/test_wal_buffers/t';
my $read_tests = 'src/test/modules/test_read_path/t';
my $snapshots = 'src/backend/storage/ipc/snapreuse.c';

# "edits" lists a file, then pairs of old and new text.  "caught" must match
# the failing test's output.
my @mutants = (
	{
		name => 'exit-on-postmaster-death',
		fault => "upstream's second: the wait exits when the postmaster dies",
		test => "$wal_tests/003_postmaster_death.pl",
		caught => qr/^not ok.*has not reached disk without its WAL/m,
		edits => [
			$ring,
			'#include "storage/shmem.h"' =>
			  qq{#include "storage/condition_variable.h"\n#include "storage/shmem.h"},
			"XLogRingWait(XLogRecPtr upto)\n{" => <<'END' ],
XLogRingWait(XLogRecPtr upto)
{
	static ConditionVariable ordinary;

	ConditionVariableInit(&ordinary);
	while (pg_atomic_read_u64(&Ring->InitializedUpTo) < upto)
		ConditionVariableTimedSleep(&ordinary, 1000, WAIT_EVENT_WAL_BUFFER_INIT);
	ConditionVariableCancelSleep();
END
	},
	{
		name => 'two-claims-on-a-buffer',
		fault => "upstream's first: a claim may lap one that is unfinished",
		test => "$wal_tests/002_races.pl",
		caught => qr/^not ok.*later inserter waits|PANIC: .*/m,
		edits => [
			$ring,
			'Min(wanted, released + RingPages * XLOG_BLCKSZ)' =>
			  'pg_atomic_read_u64(&Ring->InitializeReserved) > initialized ? wanted : '
			  . 'Min(wanted, released + RingPages * XLOG_BLCKSZ)'
		],
	},
	{
		name => 'no-lap-check',
		fault => 'a buffer is reused before InitializedUpTo has passed it',
		test => "$wal_tests/002_races.pl",
		caught => qr/^not ok.*laps a paused WAL writer/m,
		edits => [
			$ring,
			'Min(XLogPageStart(written), initialized)' =>
			  'XLogPageStart(written)'
		],
	},
	{
		name => 'lost-wake-up',
		fault => 'a waiter does not look again after it has queued',
		test => 'src/test/modules/test_crit_cv/t/001_crit_cv.pl',
		caught => qr/time(?:d )?out/,
		edits =>
		  [ $cv, 'pg_atomic_read_u64(counter) >= target &&' => 'false &&' ],
	},
	{
		name => 'unready-first-page',
		fault =>
		  "claiming a record's later pages is taken to cover its first",
		test => "$wal_tests/002_races.pl",
		caught => qr/^not ok.*still waits for its first|PANIC: .*/m,
		edits =>
		  [ $xlog, 'start < pageEnd && pageEnd <= end' => 'pageEnd <= end' ],
	},
	{
		name => 'unzeroed-padding',
		fault => "a record's last page is not zeroed",
		test => "$wal_tests/001_boundaries.pl",
		caught => qr/^not ok.*with zeros/m,
		edits =>
		  [ $xlog, 'NewPageEndPtr < fillsTo' => 'NewPageEndPtr <= fillsTo' ],
	},
	{
		name => 'torn-read',
		fault => 'a reader is not told that its page is being replaced',
		test => "$wal_tests/002_races.pl",
		caught => qr/^not ok.*page went meanwhile/m,
		edits => [
			$xlog,
			"\t\t\tbreak;\n\n\t\tpdst += npagebytes;" =>
			  "\t\t\t(void) 0;\n\n\t\tpdst += npagebytes;"
		],
	},
	{
		name => 'vxid-swap-ignored',
		fault => 'a waiter moves the lock of a transaction that has ended',
		test => 'src/test/modules/test_lazy_vxid/t/001_races.pl',
		caught => qr/time(?:d )?out/,
		edits => [
			'src/backend/storage/lmgr/lock.c',
			'running = VXIDLockLeaveFastPath' =>
			  '(void) VXIDLockLeaveFastPath'
		],
	},
	{
		name => 'snapshot-not-rechecked',
		fault => 'a snapshot is reused without a second look at the count',
		test => "$read_tests/001_snapshot.pl",
		caught => qr/^not ok.*takes a new snapshot/m,
		edits => [
			$snapshots, 'if (NothingCompletedSince(snapshot))' => 'if (true)'
		],
	},
	{
		name => 'veto-ignored',
		fault => 'a snapshot is reused although its xmin was passed over',
		test => "$read_tests/001_snapshot.pl",
		caught => qr/^not ok.*obeys the veto/m,
		edits => [
			$snapshots,
			'pg_atomic_compare_exchange_u32(state, &expected, XMIN_SETTLED)'
			  => 'pg_atomic_exchange_u32(state, XMIN_SETTLED) != XMIN_SETTLED || expected'
		],
	},
	{
		name => 'stale-xmin-trusted',
		fault => 'a tentative xmin is taken at face value',
		test => "$read_tests/001_snapshot.pl",
		caught => qr/^not ok.*stale xmin is not shown/m,
		edits =>
		  [ $snapshots, 'if (seen == XMIN_TENTATIVE &&' => 'if (false &&' ],
	},
	{
		name => 'size-before-generation',
		fault => "a relation's generation is read after its size",
		test => "$read_tests/002_sizes.pl",
		caught => qr/^not ok.*on the primary follows/m,
		edits => [
			'src/backend/storage/smgr/smgrsize.c',
			'estimate_generation = generation;' =>
			  'estimate_generation = pg_atomic_read_u64(GenerationOf(reln->smgr_rlocator.locator));'
		],
	},
	{
		name => 'root-not-rechecked',
		fault => "a buffer's tag is not compared again once it is pinned",
		test => "$read_tests/003_root.pl",
		caught =>
		  qr/^not ok.*between the look and the pin|process ended prematurely|corrupted page/m,
		edits => [
			'src/backend/storage/buffer/bufmgr.c',
			"pg_read_barrier();\n\t\tif (BufferTagsEqual(&tag, &bufHdr->tag))"
			  => 'if (true)'
		],
	});

sub mutants ()
{
	return @mutants;
}

1;
