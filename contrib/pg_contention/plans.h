/*-------------------------------------------------------------------------
 *
 * plans.h
 *	  The server's counts of reused plans.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/plans.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef PG_CONTENTION_PLANS_H
#define PG_CONTENTION_PLANS_H

extern void plans_reset(void);

#endif							/* PG_CONTENTION_PLANS_H */
