/*-------------------------------------------------------------------------
 *
 * pg_contention.c
 *	  Loading the extension, and what concerns all its parts.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/pg_contention.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>

#include "fmgr.h"
#include "guards.h"
#include "lwlocks.h"
#include "miscadmin.h"
#include "planning.h"
#include "plans.h"
#include "sampler.h"
#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/guc.h"
#include "waits.h"

PG_MODULE_MAGIC_EXT(.name = "pg_contention",.version = "1.2");

static shmem_request_hook_type previous_request_hook;
static shmem_startup_hook_type previous_startup_hook;

/* The view pg_contention_advice reads this setting. */
static int	old_snapshot_age = 10000;

static void
request_shmem(void)
{
	if (previous_request_hook)
		previous_request_hook();

	RequestAddinShmemSpace(waits_shmem_size());
	RequestAddinShmemSpace(planning_shmem_size());
	RequestAddinShmemSpace(lwlocks_shmem_size());
	RequestNamedLWLockTranche("pg_contention", 1);
}

static void
attach_shmem(void)
{
	if (previous_startup_hook)
		previous_startup_hook();

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	waits_shmem_init();
	planning_shmem_init();
	lwlocks_shmem_init();
	LWLockRelease(AddinShmemInitLock);
}

void
_PG_init(void)
{
	if (!process_shared_preload_libraries_in_progress)
		return;

	waits_init();
	planning_init();
	sampler_init();
	DefineCustomIntVariable("pg_contention.old_snapshot_age",
							"Age in transactions from which the advice names a snapshot.",
							NULL,
							&old_snapshot_age, 10000, 1, INT_MAX,
							PGC_USERSET, 0, NULL, NULL, NULL);
	MarkGUCPrefixReserved("pg_contention");

	previous_request_hook = shmem_request_hook;
	shmem_request_hook = request_shmem;
	previous_startup_hook = shmem_startup_hook;
	shmem_startup_hook = attach_shmem;
	contention_note_preload();
}

PG_FUNCTION_INFO_V1(pg_contention_reset);
Datum
pg_contention_reset(PG_FUNCTION_ARGS)
{
	contention_require_superuser();

	LWLockAcquire(contention_lock(), LW_EXCLUSIVE);
	waits_reset();
	lwlocks_reset();
	plans_reset();
	LWLockRelease(contention_lock());

	PG_RETURN_VOID();
}
