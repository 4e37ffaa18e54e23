/*-------------------------------------------------------------------------
 *
 * waits.h
 *	  Counting samples.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/waits.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef PG_CONTENTION_WAITS_H
#define PG_CONTENTION_WAITS_H

#include "miscadmin.h"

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

extern void waits_init(void);
extern Size waits_shmem_size(void);
extern void waits_shmem_init(void);
extern void waits_reset(void);
extern void waits_clear_if_asked(void);
extern void waits_count(const WaitKey *key);
extern void waits_count_planning(void);
extern void waits_end_round(void);

#endif							/* PG_CONTENTION_WAITS_H */
