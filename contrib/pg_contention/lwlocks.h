/*-------------------------------------------------------------------------
 *
 * lwlocks.h
 *	  The server's LWLock counters.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/lwlocks.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef PG_CONTENTION_LWLOCKS_H
#define PG_CONTENTION_LWLOCKS_H

extern Size lwlocks_shmem_size(void);
extern void lwlocks_shmem_init(void);
extern void lwlocks_reset(void);

#endif							/* PG_CONTENTION_LWLOCKS_H */
