/*-------------------------------------------------------------------------
 *
 * lwlocks.c
 *	  The server's LWLock counters, as a view.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/lwlocks.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "funcapi.h"
#include "guards.h"
#include "lwlocks.h"
#include "setup.h"
#include "utils/builtins.h"
#include "utils/wait_event.h"

PG_FUNCTION_INFO_V1(pg_contention_lwlocks);

pg_noreturn static void
report_no_counters(void)
{
	ereport(ERROR,
			errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("pg_contention cannot count this server's LWLocks"),
			errhint("This view needs the \"contention\" patch of pg-uncontended, pg_contention built with that server's headers, and \"uncontended.track_lwlocks\" on."));
}

#ifdef HAVE_LWLOCK_COUNTERS
#include "storage/lwlock_counters.h"

/* The same library must load in stock, where these addresses are then NULL. */
#pragma weak LWLockCounterTotal
#pragma weak track_lwlocks

/* The totals at the last reset, under contention_lock(). */
static uint64 (*baseline)[NUM_LWLOCK_COUNTERS];

Size
lwlocks_shmem_size(void)
{
	return NUM_COUNTED_TRANCHES * sizeof(*baseline);
}

void
lwlocks_shmem_init(void)
{
	baseline = attach_zeroed_shmem("pg_contention lwlocks", lwlocks_shmem_size());
}

void
lwlocks_reset(void)
{
	if (LWLockCounterTotal == NULL)
		return;

	for (int tranche = 0; tranche < NUM_COUNTED_TRANCHES; tranche++)
	{
		for (int i = 0; i < NUM_LWLOCK_COUNTERS; i++)
			baseline[tranche][i] = LWLockCounterTotal(tranche, i);
	}
}

static void
add_row(ReturnSetInfo *result, int tranche, const uint64 *since)
{
	Datum		values[1 + NUM_LWLOCK_COUNTERS];
	bool		nulls[1 + NUM_LWLOCK_COUNTERS] = {0};
	bool		used = false;

	for (int i = 0; i < NUM_LWLOCK_COUNTERS; i++)
	{
		uint64		count = LWLockCounterTotal(tranche, i) - since[i];

		used |= count > 0;
		values[1 + i] = i == LWLOCK_COUNT_WAIT_NS ?
			Float8GetDatum(count / 1e6) : Int64GetDatum(count);
	}
	if (!used)
		return;

	values[0] = CStringGetTextDatum(tranche == NUM_COUNTED_TRANCHES - 1 ? "other extensions" :
									GetLWLockIdentifier(PG_WAIT_LWLOCK, tranche));
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
pg_contention_lwlocks(PG_FUNCTION_ARGS)
{
	uint64		since[NUM_COUNTED_TRANCHES][NUM_LWLOCK_COUNTERS];

	if (LWLockCounterTotal == NULL)
		report_no_counters();
	contention_require_preload();
	InitMaterializedSRF(fcinfo, 0);
	if (!track_lwlocks)
		ereport(NOTICE,
				errmsg("this session does not count LWLocks"),
				errhint("Only sessions that have \"uncontended.track_lwlocks\" on add to the counts."));

	LWLockAcquire(contention_lock(), LW_SHARED);
	memcpy(since, baseline, sizeof(since));
	LWLockRelease(contention_lock());

	for (int tranche = 0; tranche < NUM_COUNTED_TRANCHES; tranche++)
		add_row((ReturnSetInfo *) fcinfo->resultinfo, tranche, since[tranche]);
	return (Datum) 0;
}

#else							/* stock PostgreSQL has no counters */

Size
lwlocks_shmem_size(void)
{
	return 0;
}

void
lwlocks_shmem_init(void)
{
}

void
lwlocks_reset(void)
{
}

Datum
pg_contention_lwlocks(PG_FUNCTION_ARGS)
{
	report_no_counters();
}

#endif
