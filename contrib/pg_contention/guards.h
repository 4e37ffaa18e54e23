/*-------------------------------------------------------------------------
 *
 * guards.h
 *	  What the SQL functions check and lock before they work.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/guards.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef PG_CONTENTION_GUARDS_H
#define PG_CONTENTION_GUARDS_H

#include "storage/lwlock.h"

extern void contention_note_preload(void);
extern void contention_require_preload(void);
extern void contention_require_superuser(void);
extern LWLock *contention_lock(void);

#endif							/* PG_CONTENTION_GUARDS_H */
