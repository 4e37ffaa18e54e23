/*-------------------------------------------------------------------------
 *
 * waits.c
 *	  Sampling wait events.
 *
 * A background worker looks at every process at short intervals, and counts what
 * it sees in a hash table of fixed size.  It is the table's only writer, and
 * takes no lock, so neither sessions nor readers ever wait for it.
 *
 * A reset only records its time.  The worker clears the table when it notices,
 * and until then readers treat the table as empty.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/waits.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "pg_contention.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

/* Room for samples that lose their query ID once the table is full. */
#define OVERFLOW_ENTRIES	1024

typedef struct WaitEntry
{
	pg_atomic_uint64 samples;	/* 0 if unused; set after the key */
	int64		query_id;
	uint32		wait_event_info;	/* 0 for a running process */
} WaitEntry;

typedef struct WaitTable
{
	pg_atomic_uint64 stats_reset;	/* the time of the last reset asked for */
	pg_atomic_uint64 cleared_for;	/* stats_reset, once the worker obeyed */
	pg_atomic_uint64 rounds;
	pg_atomic_uint64 overflowed;
	int			used;
	WaitEntry	entries[FLEXIBLE_ARRAY_MEMBER];
} WaitTable;

static WaitTable *table;

static int	sample_interval = 10;
static int	max_entries = 5000;
static bool include_idle = false;

/* Never more than half full, so probing is short and always ends. */
#define TABLE_SLOTS (2 * (max_entries + OVERFLOW_ENTRIES))

pg_noreturn PGDLLEXPORT void pg_contention_sampler_main(Datum arg);

void
waits_init(void)
{
	BackgroundWorker worker = {
		.bgw_name = "pg_contention sampler",
		.bgw_type = "pg_contention sampler",
		.bgw_library_name = "pg_contention",
		.bgw_function_name = "pg_contention_sampler_main",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = 1,
	};

	DefineCustomIntVariable("pg_contention.sample_interval",
							"Time between samples of wait events.",
							"0 turns sampling off.",
							&sample_interval, 10, 0, 60000,
							PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable("pg_contention.max_entries",
							"Most pairs of wait event and query ID to keep.",
							NULL,
							&max_entries, 5000, 1, 10000000,
							PGC_POSTMASTER, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable("pg_contention.include_idle",
							 "Also samples processes that have nothing to do.",
							 NULL,
							 &include_idle, false,
							 PGC_SIGHUP, 0, NULL, NULL, NULL);
	RegisterBackgroundWorker(&worker);
}

Size
waits_shmem_size(void)
{
	return add_size(offsetof(WaitTable, entries),
					mul_size(TABLE_SLOTS, sizeof(WaitEntry)));
}

void
waits_shmem_init(void)
{
	bool		found;

	table = ShmemInitStruct("pg_contention waits", waits_shmem_size(), &found);
	if (found)
		return;

	pg_atomic_init_u64(&table->stats_reset, GetCurrentTimestamp());
	pg_atomic_init_u64(&table->cleared_for, 0);
	pg_atomic_init_u64(&table->rounds, 0);
	pg_atomic_init_u64(&table->overflowed, 0);
	for (int i = 0; i < TABLE_SLOTS; i++)
		pg_atomic_init_u64(&table->entries[i].samples, 0);
}

void
waits_reset(void)
{
	TimestampTz last = pg_atomic_read_u64(&table->stats_reset);
	TimestampTz now = GetCurrentTimestamp();

	/* The value must change, even if the clock has gone back. */
	pg_atomic_write_u64(&table->stats_reset, Max(now, last + 1));
}

static void
increment(pg_atomic_uint64 *counter)
{
	pg_atomic_write_u64(counter, pg_atomic_read_u64(counter) + 1);
}

static void
clear_if_asked(void)
{
	uint64		asked = pg_atomic_read_membarrier_u64(&table->stats_reset);

	if (asked == pg_atomic_read_u64(&table->cleared_for))
		return;

	for (int i = 0; i < TABLE_SLOTS; i++)
		pg_atomic_write_u64(&table->entries[i].samples, 0);
	table->used = 0;
	pg_atomic_write_u64(&table->rounds, 0);
	pg_atomic_write_u64(&table->overflowed, 0);
	pg_atomic_write_membarrier_u64(&table->cleared_for, asked);
}

/* Returns false if that takes a new entry and "limit" are in use. */
static bool
count_sample(uint32 wait_event_info, int64 query_id, int limit)
{
	uint64		hash = hash_combine64(murmurhash64(query_id),
									  murmurhash32(wait_event_info));
	WaitEntry  *entry;

	for (;; hash++)
	{
		entry = &table->entries[hash % TABLE_SLOTS];
		if (pg_atomic_read_u64(&entry->samples) == 0)
		{
			if (table->used >= limit)
				return false;
			table->used++;
			entry->wait_event_info = wait_event_info;
			entry->query_id = query_id;

			/* Pairs with the barrier in pg_contention_waits(). */
			pg_write_barrier();
			break;
		}
		if (entry->wait_event_info == wait_event_info &&
			entry->query_id == query_id)
			break;
	}
	increment(&entry->samples);
	return true;
}

static bool
is_idle(BackendState state, uint32 wait_event_info)
{
	uint32		class = wait_event_info & 0xFF000000;

	return class == PG_WAIT_ACTIVITY ||
		(class == PG_WAIT_CLIENT &&
		 state != STATE_RUNNING && state != STATE_FASTPATH);
}

static void
sample_all(void)
{
	/* The array of statuses is not exported, but our own is in it. */
	volatile PgBackendStatus *statuses = MyBEEntry - MyProcNumber;

	for (ProcNumber n = 0; n < MaxBackends + NUM_AUXILIARY_PROCS; n++)
	{
		volatile PGPROC *proc = GetPGProcByNumber(n);
		uint32		wait_event_info = proc->wait_event_info;
		BackendState state = statuses[n].st_state;
		int64		query_id = state == STATE_RUNNING ? statuses[n].st_query_id : 0;

		if (proc->pid == 0 || n == MyProcNumber ||
			(!include_idle && is_idle(state, wait_event_info)))
			continue;

		if (!count_sample(wait_event_info, query_id, max_entries))
		{
			count_sample(wait_event_info, 0, max_entries + OVERFLOW_ENTRIES);
			increment(&table->overflowed);
		}
	}
	increment(&table->rounds);
}

void
pg_contention_sampler_main(Datum arg)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);

	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}

		clear_if_asked();
		if (sample_interval > 0)
			sample_all();

		(void) WaitLatch(MyLatch,
						 WL_LATCH_SET | WL_EXIT_ON_PM_DEATH |
						 (sample_interval > 0 ? WL_TIMEOUT : 0),
						 sample_interval, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
	}
}

/*
 * Is all that we have read from the table, since cleared_for was "since", from
 * after the last reset?
 */
static bool
still_current(uint64 since)
{
	pg_read_barrier();
	return pg_atomic_read_u64(&table->stats_reset) == since;
}

static Datum
text_or_null(const char *string, bool *isnull)
{
	*isnull = string == NULL;
	return string ? CStringGetTextDatum(string) : (Datum) 0;
}

PG_FUNCTION_INFO_V1(pg_contention_waits);
Datum
pg_contention_waits(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	uint64		since;

	contention_require_preload();
	InitMaterializedSRF(fcinfo, 0);
	since = pg_atomic_read_membarrier_u64(&table->cleared_for);

	for (int i = 0; i < TABLE_SLOTS; i++)
	{
		WaitEntry  *entry = &table->entries[i];
		uint64		samples = pg_atomic_read_u64(&entry->samples);
		uint32		event;
		int64		query_id;
		Datum		values[4];
		bool		nulls[4] = {0};

		if (samples == 0)
			continue;
		pg_read_barrier();
		event = entry->wait_event_info;
		query_id = entry->query_id;
		if (!still_current(since))
		{
			tuplestore_clear(result->setResult);
			break;
		}

		values[0] = CStringGetTextDatum(event ? pgstat_get_wait_event_type(event) : "Running");
		values[1] = text_or_null(pgstat_get_wait_event(event), &nulls[1]);
		values[2] = Int64GetDatum(query_id);
		nulls[2] = query_id == 0;
		values[3] = Int64GetDatum(samples);
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(pg_contention_info);
Datum
pg_contention_info(PG_FUNCTION_ARGS)
{
	TupleDesc	desc;
	uint64		since;
	uint64		rounds;
	uint64		overflowed;
	Datum		values[3];
	bool		nulls[3] = {0};

	contention_require_preload();
	if (get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");

	since = pg_atomic_read_membarrier_u64(&table->cleared_for);
	rounds = pg_atomic_read_u64(&table->rounds);
	overflowed = pg_atomic_read_u64(&table->overflowed);
	if (!still_current(since))
		rounds = overflowed = 0;

	values[0] = TimestampTzGetDatum(pg_atomic_read_u64(&table->stats_reset));
	values[1] = Int64GetDatum(rounds);
	values[2] = Int64GetDatum(overflowed);
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(desc, values, nulls)));
}
