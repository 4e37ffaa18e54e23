/*-------------------------------------------------------------------------
 *
 * guards.c
 *	  What the SQL functions check and lock before they work.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/guards.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "guards.h"
#include "miscadmin.h"

static bool preloaded = false;

void
contention_note_preload(void)
{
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
