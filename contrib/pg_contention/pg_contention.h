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

#include "storage/lwlock.h"

/* pg_contention.c */
extern void contention_require_preload(void);
extern void contention_require_superuser(void);
extern LWLock *contention_lock(void);

/* waits.c */
extern void waits_init(void);
extern Size waits_shmem_size(void);
extern void waits_shmem_init(void);
extern void waits_reset(void);

/* lwlocks.c */
extern Size lwlocks_shmem_size(void);
extern void lwlocks_shmem_init(void);
extern void lwlocks_reset(void);

#endif							/* PG_CONTENTION_H */
