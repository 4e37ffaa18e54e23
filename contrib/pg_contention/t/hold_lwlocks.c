/*-------------------------------------------------------------------------
 *
 * hold_lwlocks.c
 *	  For tests: make others really wait for an LWLock, or seem to wait.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/t/hold_lwlocks.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/slru.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/builtins.h"
#include "utils/wait_event.h"

PG_MODULE_MAGIC;

static void
take_if_named(LWLock *lock, const char *tranche)
{
	const char *name = GetLWLockIdentifier(PG_WAIT_LWLOCK, lock->tranche);

	if (name != NULL && strcmp(name, tranche) == 0)
		LWLockAcquire(lock, LW_EXCLUSIVE);
}

static bool
someone_waits_for(const char *event)
{
	for (int n = 0; n < MaxBackends; n++)
	{
		const char *name = pgstat_get_wait_event(GetPGProcByNumber(n)->wait_event_info);

		if (name != NULL && strcmp(name, event) == 0)
			return true;
	}
	return false;
}

/* Hold all of a tranche until a backend has waited a while for this event. */
PG_FUNCTION_INFO_V1(hold_lwlocks);
Datum
hold_lwlocks(PG_FUNCTION_ARGS)
{
	char	   *tranche = text_to_cstring(PG_GETARG_TEXT_PP(0));
	char	   *event = text_to_cstring(PG_GETARG_TEXT_PP(1));
	bool		found;
	SlruShared	subtrans;

	subtrans = ShmemInitStruct("subtransaction",
							   SimpleLruShmemSize(subtransaction_buffers, 0),
							   &found);
	take_if_named(&subtrans->bank_locks[0].lock, tranche);
	for (int i = 0; i < NUM_FIXED_LWLOCKS; i++)
		take_if_named(&MainLWLockArray[i].lock, tranche);

	elog(NOTICE, "held");
	for (int ms = 0; ms < 60000 && !someone_waits_for(event); ms++)
		pg_usleep(1000);
	pg_usleep(200000);
	LWLockReleaseAll();

	PG_RETURN_VOID();
}

/* Seem to wait for more kinds of LWLock than the sampler has room for. */
PG_FUNCTION_INFO_V1(show_many_waits);
Datum
show_many_waits(PG_FUNCTION_ARGS)
{
	for (int i = 0; i < 1500; i++)
	{
		pgstat_report_wait_start(PG_WAIT_LWLOCK | (1000 + i));
		pg_usleep(1500);
	}
	pgstat_report_wait_end();

	PG_RETURN_VOID();
}
