/*-------------------------------------------------------------------------
 *
 * plans.c
 *	  The server's counts of reused plans, as a view.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/plans.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "funcapi.h"
#include "plans.h"
#include "utils/builtins.h"

PG_FUNCTION_INFO_V1(pg_contention_plans);

pg_noreturn static void
report_no_counts(void)
{
	ereport(ERROR,
			errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("pg_contention cannot count this server's reused plans"),
			errhint("This view needs the \"plans\" patches of pg-uncontended, and pg_contention built with that server's headers."));
}

#ifdef HAVE_PLAN_REUSE_STATS
#include "optimizer/plan_reuse_stats.h"

/* The same library must load in stock, where these addresses are then NULL. */
#pragma weak PlanReuseNumOutcomes
#pragma weak PlanReuseOutcomeCount
#pragma weak PlanReuseOutcomeDescription
#pragma weak PlanReuseOutcomeName
#pragma weak PlanReuseResetCounts

void
plans_reset(void)
{
	if (PlanReuseResetCounts != NULL)
		PlanReuseResetCounts();
}

Datum
pg_contention_plans(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	if (PlanReuseNumOutcomes == NULL)
		report_no_counts();
	InitMaterializedSRF(fcinfo, 0);
	for (int outcome = 0; outcome < PlanReuseNumOutcomes(); outcome++)
	{
		Datum		values[3];
		bool		nulls[3] = {0};

		values[0] = CStringGetTextDatum(PlanReuseOutcomeName(outcome));
		values[1] = Int64GetDatum(PlanReuseOutcomeCount(outcome));
		values[2] = CStringGetTextDatum(PlanReuseOutcomeDescription(outcome));
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

#else							/* this server reuses no plans */

void
plans_reset(void)
{
}

Datum
pg_contention_plans(PG_FUNCTION_ARGS)
{
	report_no_counts();
}

#endif
