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

#include "fmgr.h"
#include "miscadmin.h"
#include "pg_contention.h"
#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/guc.h"

PG_MODULE_MAGIC_EXT(.name = "pg_contention",.version = "1.1");

static shmem_request_hook_type previous_request_hook;
static shmem_startup_hook_type previous_startup_hook;
static bool preloaded = false;

static void
request_shmem(void)
{
	if (previous_request_hook)
		previous_request_hook();

	RequestAddinShmemSpace(add_size(waits_shmem_size(), lwlocks_shmem_size()));
	RequestNamedLWLockTranche("pg_contention", 1);
}

static void
attach_shmem(void)
{
	if (previous_startup_hook)
		previous_startup_hook();

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	waits_shmem_init();
	lwlocks_shmem_init();
	LWLockRelease(AddinShmemInitLock);
}

void
_PG_init(void)
{
	if (!process_shared_preload_libraries_in_progress)
		return;

	waits_init();
	sampler_init();
	MarkGUCPrefixReserved("pg_contention");

	previous_request_hook = shmem_request_hook;
	shmem_request_hook = request_shmem;
	previous_startup_hook = shmem_startup_hook;
	shmem_startup_hook = attach_shmem;
	preloaded = true;
}

void
contention_require_preload(void)
{
	if (!preloaded)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("pg_contention was not loaded at server start"),
				errhint("Add it to \"shared_preload_libraries\" and restart the server."));
}

void
contention_require_superuser(void)
{
	if (!superuser())
		ereport(ERROR,
				errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be superuser to reset pg_contention or run its benchmarks"));
	contention_require_preload();
}

/* Serializes resets.  The benchmarks' locks share its tranche. */
LWLock *
contention_lock(void)
{
	return &GetNamedLWLockTranche("pg_contention")->lock;
}

PG_FUNCTION_INFO_V1(pg_contention_reset);
Datum
pg_contention_reset(PG_FUNCTION_ARGS)
{
	contention_require_superuser();

	LWLockAcquire(contention_lock(), LW_EXCLUSIVE);
	waits_reset();
	lwlocks_reset();
	LWLockRelease(contention_lock());

	PG_RETURN_VOID();
}
