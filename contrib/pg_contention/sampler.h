/*-------------------------------------------------------------------------
 *
 * sampler.h
 *	  The worker that samples wait events.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/sampler.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef PG_CONTENTION_SAMPLER_H
#define PG_CONTENTION_SAMPLER_H

extern void sampler_init(void);

#endif							/* PG_CONTENTION_SAMPLER_H */
