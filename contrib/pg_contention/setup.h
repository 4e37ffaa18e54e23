/*-------------------------------------------------------------------------
 *
 * setup.h
 *	  Setting up shared memory and background workers.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/setup.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef PG_CONTENTION_SETUP_H
#define PG_CONTENTION_SETUP_H

#include "postmaster/bgworker.h"

extern void *attach_zeroed_shmem(const char *name, Size size);
extern BackgroundWorker describe_worker(const char *name, const char *function, int restart_time);

#endif							/* PG_CONTENTION_SETUP_H */
