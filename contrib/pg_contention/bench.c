/*-------------------------------------------------------------------------
 *
 * bench.c
 *	  Microbenchmarks that run in several processes at once.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/bench.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "access/xloginsert.h"
#include "catalog/pg_control.h"
#include "fmgr.h"
#include "guards.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "setup.h"
#include "storage/dsm.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/wait_event.h"

#define MAX_WORKERS		1024
#define MAX_STRIDE		4096
#define MAX_WAL_BYTES	(64 * 1024 * 1024)

typedef enum BenchKind
{
	BENCH_VXID,
	BENCH_LWLOCKS,
	BENCH_WAL,
} BenchKind;

/* At the start of a DSM segment.  The locks of BENCH_LWLOCKS follow. */
typedef struct Bench
{
	BenchKind	kind;
	int			workers;
	int64		loops;
	int			size;			/* the locks' stride, or a record's length */
	pg_atomic_uint32 arrived;
	pg_atomic_uint32 finished;
	pg_atomic_uint64 total_ns;
} Bench;

#define BenchLock(bench, n) \
	((LWLock *) ((char *) (bench) + MAX_STRIDE + (Size) (n) * (bench)->size))

PGDLLEXPORT void pg_contention_bench_main(Datum arg);

static void
run_loops(const Bench *bench, int worker)
{
	BenchKind	kind = bench->kind;
	int			size = bench->size;
	char	   *record = palloc0(size);
	LWLock	   *lock = kind == BENCH_LWLOCKS ? BenchLock(bench, worker) : NULL;
	VirtualTransactionId vxid = {MyProcNumber, 1};

	for (int64 left = bench->loops; left > 0; left--)
	{
		CHECK_FOR_INTERRUPTS();
		switch (kind)
		{
			case BENCH_VXID:
				VirtualXactLockTableInsert(vxid);
				VirtualXactLockTableCleanup();
				break;
			case BENCH_LWLOCKS:
				LWLockAcquire(lock, LW_EXCLUSIVE);
				LWLockRelease(lock);
				break;
			case BENCH_WAL:
				XLogBeginInsert();
				XLogRegisterData(record, size);
				(void) XLogInsert(RM_XLOG_ID, XLOG_NOOP);
				break;
		}
	}
}

void
pg_contention_bench_main(Datum arg)
{
	dsm_segment *segment;
	Bench	   *bench;
	int			worker;
	instr_time	start;
	instr_time	elapsed;

	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);

	/* The session that wanted us may have been canceled already. */
	segment = dsm_attach(DatumGetUInt32(arg));
	if (segment == NULL)
		return;
	bench = dsm_segment_address(segment);

	worker = pg_atomic_fetch_add_u32(&bench->arrived, 1);
	while (pg_atomic_read_u32(&bench->arrived) < bench->workers)
	{
		CHECK_FOR_INTERRUPTS();
		pg_usleep(100);
	}

	INSTR_TIME_SET_CURRENT(start);
	run_loops(bench, worker);
	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, start);

	pg_atomic_fetch_add_u64(&bench->total_ns, INSTR_TIME_GET_NANOSEC(elapsed));
	pg_atomic_fetch_add_u32(&bench->finished, 1);
}

static void
check_range(const char *name, int64 value, int64 least, int64 most)
{
	if (value < least || value > most)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"%s\" must be between %" PRId64 " and %" PRId64,
					   name, least, most));
}

/* "arg" is an array of handles that ends with NULL. */
static void
stop_workers(int code, Datum arg)
{
	for (BackgroundWorkerHandle **handle = (void *) DatumGetPointer(arg); *handle; handle++)
		TerminateBackgroundWorker(*handle);
}

/* Returns when all have gone, or when one has gone without finishing. */
static void
await_workers(Bench *bench, BackgroundWorkerHandle **handles)
{
	for (;;)
	{
		int			gone = 0;
		pid_t		pid;

		for (int i = 0; i < bench->workers; i++)
			gone += GetBackgroundWorkerPid(handles[i], &pid) == BGWH_STOPPED;
		if (gone > pg_atomic_read_membarrier_u32(&bench->finished))
			ereport(ERROR,
					errmsg("a benchmark worker ended early"),
					errhint("The server log may say why."));
		if (gone == bench->workers)
			return;

		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, 0,
						 WAIT_EVENT_BGWORKER_SHUTDOWN);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
}

static void
run_workers(Bench *bench, dsm_handle segment)
{
	BackgroundWorkerHandle **handles = palloc0_array(BackgroundWorkerHandle *, bench->workers + 1);
	BackgroundWorker worker = describe_worker("pg_contention benchmark",
											  "pg_contention_bench_main",
											  BGW_NEVER_RESTART);

	worker.bgw_main_arg = UInt32GetDatum(segment);
	worker.bgw_notify_pid = MyProcPid;

	PG_ENSURE_ERROR_CLEANUP(stop_workers, PointerGetDatum(handles));
	{
		for (int i = 0; i < bench->workers; i++)
		{
			if (!RegisterDynamicBackgroundWorker(&worker, &handles[i]))
				ereport(ERROR,
						errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
						errmsg("could not start %d workers", bench->workers),
						errhint("Use fewer, or raise \"max_worker_processes\"."));
		}
		await_workers(bench, handles);
	}
	PG_END_ENSURE_ERROR_CLEANUP(stop_workers, PointerGetDatum(handles));
}

/* The first two arguments of every benchmark are workers and loops. */
static Datum
run_bench(FunctionCallInfo fcinfo, BenchKind kind, int size)
{
	int			workers = PG_GETARG_INT32(0);
	int64		loops = PG_GETARG_INT64(1);
	int			locks = kind == BENCH_LWLOCKS ? workers : 0;
	dsm_segment *segment;
	Bench	   *bench;
	double		result;

	contention_require_superuser();
	check_range("workers", workers, 1, MAX_WORKERS);
	check_range("loops", loops, 1, PG_INT64_MAX);

	segment = dsm_create(MAX_STRIDE + (Size) locks * size, 0);
	bench = dsm_segment_address(segment);
	bench->kind = kind;
	bench->workers = workers;
	bench->loops = loops;
	bench->size = size;
	pg_atomic_init_u32(&bench->arrived, 0);
	pg_atomic_init_u32(&bench->finished, 0);
	pg_atomic_init_u64(&bench->total_ns, 0);
	for (int i = 0; i < locks; i++)
		LWLockInitialize(BenchLock(bench, i), contention_lock()->tranche);

	run_workers(bench, dsm_segment_handle(segment));

	result = (double) pg_atomic_read_u64(&bench->total_ns) / workers / loops;
	dsm_detach(segment);
	PG_RETURN_FLOAT8(result);
}

/* Each worker locks and unlocks its own VXID. */
PG_FUNCTION_INFO_V1(pg_contention_bench_vxid);
Datum
pg_contention_bench_vxid(PG_FUNCTION_ARGS)
{
	return run_bench(fcinfo, BENCH_VXID, 0);
}

/* Each worker takes its own LWLock, "stride" bytes from its neighbor's. */
PG_FUNCTION_INFO_V1(pg_contention_bench_lwlocks);
Datum
pg_contention_bench_lwlocks(PG_FUNCTION_ARGS)
{
	int			stride = PG_GETARG_INT32(2);

	check_range("stride", stride, sizeof(LWLock), MAX_STRIDE);
	if (stride % 8 != 0)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"stride\" must be a multiple of %d", 8));
	return run_bench(fcinfo, BENCH_LWLOCKS, stride);
}

/* Each worker inserts WAL records that do nothing, and flushes none. */
PG_FUNCTION_INFO_V1(pg_contention_bench_wal);
Datum
pg_contention_bench_wal(PG_FUNCTION_ARGS)
{
	check_range("bytes", PG_GETARG_INT32(2), 1, MAX_WAL_BYTES);
	PreventCommandDuringRecovery("pg_contention_bench_wal()");
	return run_bench(fcinfo, BENCH_WAL, PG_GETARG_INT32(2));
}
