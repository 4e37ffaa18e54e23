/*-------------------------------------------------------------------------
 *
 * waits.c
 *	  Counting samples, and showing the counts.
 *
 * The counts are in two hash tables of fixed size: one by event and query ID,
 * and one by all that we know.  The sampler is their only writer, and takes no
 * lock, so neither sessions nor readers ever wait for it.
 *
 * A reset only records its time.  The sampler clears the tables when it
 * notices, and until then readers treat them as empty.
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
#include "catalog/pg_database_d.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "guards.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/shmem.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/timestamp.h"
#include "waits.h"

/* Room for samples that lose their query ID and lock once a table is full. */
#define OVERFLOW_ENTRIES	1024

typedef struct WaitEntry
{
	pg_atomic_uint64 samples;	/* 0 if unused; set after the key */
	WaitKey		key;
} WaitEntry;

typedef enum WaitTableId
{
	WAITS_BY_QUERY,
	WAITS_IN_DETAIL,
	NUM_WAIT_TABLES
} WaitTableId;

/* These are in the order of the columns of pg_contention_info(). */
typedef enum WaitTotal
{
	TOTAL_ROUNDS,
	TOTAL_OVERFLOWED,			/* samples that lost their query ID */
	TOTAL_DETAILS_OVERFLOWED,	/* the same in the second table */
	TOTAL_DROPPED,				/* samples that a table lacks altogether */
	TOTAL_PLANNING,				/* samples of processes that ran the planner */
	NUM_WAIT_TOTALS
} WaitTotal;

typedef struct WaitTable
{
	pg_atomic_uint64 stats_reset;	/* the time of the last reset asked for */
	pg_atomic_uint64 cleared_for;	/* stats_reset, once the sampler obeyed */
	pg_atomic_uint64 totals[NUM_WAIT_TOTALS];
	int			used[NUM_WAIT_TABLES];
	WaitEntry	entries[FLEXIBLE_ARRAY_MEMBER];
} WaitTable;

static WaitTable *table;

static int	max_entries = 5000;

/* Never more than half full, so probing is short and always ends. */
#define TABLE_SLOTS (2 * (max_entries + OVERFLOW_ENTRIES))
#define ALL_SLOTS (NUM_WAIT_TABLES * TABLE_SLOTS)

void
waits_init(void)
{
	DefineCustomIntVariable("pg_contention.max_entries",
							"Most pairs of wait event and query ID to keep.",
							NULL,
							&max_entries, 5000, 1, 10000000,
							PGC_POSTMASTER, 0, NULL, NULL, NULL);
}

Size
waits_shmem_size(void)
{
	return add_size(offsetof(WaitTable, entries),
					mul_size(ALL_SLOTS, sizeof(WaitEntry)));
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
	for (int i = 0; i < NUM_WAIT_TOTALS; i++)
		pg_atomic_init_u64(&table->totals[i], 0);
	for (int i = 0; i < ALL_SLOTS; i++)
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

void
waits_clear_if_asked(void)
{
	uint64		asked = pg_atomic_read_membarrier_u64(&table->stats_reset);

	if (asked == pg_atomic_read_u64(&table->cleared_for))
		return;

	for (int i = 0; i < ALL_SLOTS; i++)
		pg_atomic_write_u64(&table->entries[i].samples, 0);
	memset(table->used, 0, sizeof(table->used));
	for (int i = 0; i < NUM_WAIT_TOTALS; i++)
		pg_atomic_write_u64(&table->totals[i], 0);
	pg_atomic_write_membarrier_u64(&table->cleared_for, asked);
}

static bool
same_key(const WaitKey *a, const WaitKey *b)
{
	return a->event == b->event && a->query_id == b->query_id &&
		a->backend_type == b->backend_type && a->idle == b->idle &&
		a->database == b->database && a->relation == b->relation &&
		a->has_object == b->has_object &&
		a->classid == b->classid && a->objid == b->objid;
}

/* Returns false if that takes a new entry and "limit" are in use. */
static bool
count_sample(WaitTableId id, const WaitKey *key, int limit)
{
	uint32		lock = key->database ^ key->relation ^ key->classid ^ key->objid;
	uint64		hash = hash_combine64(murmurhash64(key->query_id),
									  murmurhash64((uint64) lock << 32 | key->event));
	WaitEntry  *entry;

	for (;; hash++)
	{
		entry = &table->entries[id * TABLE_SLOTS + hash % TABLE_SLOTS];
		if (pg_atomic_read_u64(&entry->samples) == 0)
		{
			if (table->used[id] >= limit)
				return false;
			table->used[id]++;
			entry->key = *key;

			/* Pairs with the barrier in list_entries(). */
			pg_write_barrier();
			break;
		}
		if (same_key(&entry->key, key))
			break;
	}
	increment(&entry->samples);
	return true;
}

void
waits_count(const WaitKey *key)
{
	int			limit = max_entries + OVERFLOW_ENTRIES;
	WaitKey		brief = {.event = key->event,.query_id = key->query_id};
	bool		counted = true;

	if (!count_sample(WAITS_BY_QUERY, &brief, max_entries))
	{
		brief.query_id = 0;
		counted &= count_sample(WAITS_BY_QUERY, &brief, limit);
		increment(&table->totals[TOTAL_OVERFLOWED]);
	}

	if (!count_sample(WAITS_IN_DETAIL, key, max_entries))
	{
		brief.query_id = 0;
		brief.backend_type = key->backend_type;
		brief.idle = key->idle;

		/* NOTIFY's lock stays known. */
		brief.has_object = key->classid == DatabaseRelationId && key->objid == InvalidOid;
		brief.classid = brief.has_object ? key->classid : InvalidOid;
		counted &= count_sample(WAITS_IN_DETAIL, &brief, limit);
		increment(&table->totals[TOTAL_DETAILS_OVERFLOWED]);
	}

	if (!counted)
		increment(&table->totals[TOTAL_DROPPED]);
}

void
waits_count_planning(void)
{
	increment(&table->totals[TOTAL_PLANNING]);
}

void
waits_end_round(void)
{
	increment(&table->totals[TOTAL_ROUNDS]);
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

static void
read_totals(uint64 *totals)
{
	uint64		since = pg_atomic_read_membarrier_u64(&table->cleared_for);

	for (int i = 0; i < NUM_WAIT_TOTALS; i++)
		totals[i] = pg_atomic_read_u64(&table->totals[i]);
	if (!still_current(since))
		memset(totals, 0, NUM_WAIT_TOTALS * sizeof(uint64));
}

static Datum
text_or_null(const char *string, bool *isnull)
{
	*isnull = string == NULL;
	return string ? CStringGetTextDatum(string) : (Datum) 0;
}

static Datum
oid_or_null(Oid oid, bool is_known, bool *isnull)
{
	*isnull = !is_known;
	return ObjectIdGetDatum(oid);
}

/* The columns of pg_contention_waits() are the first of the other's. */
static Datum
list_entries(FunctionCallInfo fcinfo, WaitTableId id)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	uint64		since;

	contention_require_preload();
	InitMaterializedSRF(fcinfo, 0);
	since = pg_atomic_read_membarrier_u64(&table->cleared_for);

	for (int i = 0; i < TABLE_SLOTS; i++)
	{
		WaitEntry  *entry = &table->entries[id * TABLE_SLOTS + i];
		uint64		samples = pg_atomic_read_u64(&entry->samples);
		WaitKey		key;
		Datum		values[10];
		bool		nulls[10] = {0};

		if (samples == 0)
			continue;
		pg_read_barrier();
		key = entry->key;
		if (!still_current(since))
			break;

		values[0] = CStringGetTextDatum(key.event ? pgstat_get_wait_event_type(key.event) : "Running");
		values[1] = text_or_null(pgstat_get_wait_event(key.event), &nulls[1]);
		values[2] = Int64GetDatum(key.query_id);
		nulls[2] = key.query_id == 0;
		values[3] = Int64GetDatum(samples);
		values[4] = CStringGetTextDatum(GetBackendTypeDesc(key.backend_type));
		values[5] = BoolGetDatum(key.idle);
		values[6] = oid_or_null(key.database, key.relation || key.has_object, &nulls[6]);
		values[7] = oid_or_null(key.relation, key.relation, &nulls[7]);
		values[8] = oid_or_null(key.classid, key.has_object, &nulls[8]);
		values[9] = oid_or_null(key.objid, key.has_object, &nulls[9]);
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	if (!still_current(since))
		tuplestore_clear(result->setResult);
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(pg_contention_waits);
Datum
pg_contention_waits(PG_FUNCTION_ARGS)
{
	return list_entries(fcinfo, WAITS_BY_QUERY);
}

PG_FUNCTION_INFO_V1(pg_contention_details);
Datum
pg_contention_details(PG_FUNCTION_ARGS)
{
	uint64		totals[NUM_WAIT_TOTALS];

	contention_require_preload();
	read_totals(totals);
	if (totals[TOTAL_DETAILS_OVERFLOWED] > 0)
		ereport(NOTICE,
				errmsg("pg_contention_details is full"),
				errdetail("Samples that lost their query ID and what is locked: %" PRIu64 ".",
						  totals[TOTAL_DETAILS_OVERFLOWED]),
				errhint("Call pg_contention_reset(), or raise \"pg_contention.max_entries\"."));

	return list_entries(fcinfo, WAITS_IN_DETAIL);
}

/* Before version 1.2, the function is declared with only the first columns. */
PG_FUNCTION_INFO_V1(pg_contention_info);
Datum
pg_contention_info(PG_FUNCTION_ARGS)
{
	TupleDesc	desc;
	uint64		totals[NUM_WAIT_TOTALS];
	Datum		values[1 + NUM_WAIT_TOTALS];
	bool		nulls[1 + NUM_WAIT_TOTALS] = {0};

	contention_require_preload();
	if (get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");

	read_totals(totals);
	values[0] = TimestampTzGetDatum(pg_atomic_read_u64(&table->stats_reset));
	for (int i = 0; i < NUM_WAIT_TOTALS; i++)
		values[1 + i] = Int64GetDatum(totals[i]);
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(desc, values, nulls)));
}
