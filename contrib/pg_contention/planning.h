/*-------------------------------------------------------------------------
 *
 * planning.h
 *	  Which processes are in the planner.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/planning.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef PG_CONTENTION_PLANNING_H
#define PG_CONTENTION_PLANNING_H

#include "storage/procnumber.h"

extern void planning_init(void);
extern Size planning_shmem_size(void);
extern void planning_shmem_init(void);
extern bool process_is_planning(ProcNumber number, int pid);

#endif							/* PG_CONTENTION_PLANNING_H */
