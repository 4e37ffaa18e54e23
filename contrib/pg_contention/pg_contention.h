/*-------------------------------------------------------------------------
 *
 * pg_contention.h
 *	  What the extension's files share.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/pg_contention.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef PG_CONTENTION_H
#define PG_CONTENTION_H

#include "miscadmin.h"
#include "storage/lwlock.h"

#define WAIT_CLASS(event)	((event) & 0xFF000000)

/* What a sample is counted under */
typedef struct WaitKey
{
	int64		query_id;
	uint32		event;			/* 0 for a running process */
	BackendType backend_type;
	bool		idle;			/* it waits for work, not to get work done */

	/* What is locked, as in pg_locks */
	bool		has_object;
	Oid			database;
	Oid			relation;
	Oid			classid;
	Oid			objid;
} WaitKey;

/* pg_contention.c */
extern void contention_require_preload(void);
extern void contention_require_superuser(void);
extern LWLock *contention_lock(void);

/* sampler.c */
extern void sampler_init(void);

/* waits.c */
extern void waits_init(void);
extern Size waits_shmem_size(void);
extern void waits_shmem_init(void);
extern void waits_reset(void);
extern void waits_clear_if_asked(void);
extern void waits_count(const WaitKey *key);
extern void waits_end_round(void);

/* lwlocks.c */
extern Size lwlocks_shmem_size(void);
extern void lwlocks_shmem_init(void);
extern void lwlocks_reset(void);

#endif							/* PG_CONTENTION_H */
