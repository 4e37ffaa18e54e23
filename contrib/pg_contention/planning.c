/*-------------------------------------------------------------------------
 *
 * planning.c
 *	  Which processes are in the planner.
 *
 * Planning has no wait event, so each process tells the sampler itself.  The
 * hook only wraps the planner, and changes no plan.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/planning.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/planner.h"
#include "planning.h"
#include "setup.h"
#include "storage/shmem.h"

/*
 * A process has its PID here while it plans.  A mere flag would be inherited
 * by its successor if it were terminated meanwhile.  Each has a cache line of
 * its own.
 */
typedef union PlanningSlot
{
	volatile int pid;
	char		pad[PG_CACHE_LINE_SIZE];
} PlanningSlot;

static PlanningSlot *slots;
static planner_hook_type previous_planner_hook;

static PlannedStmt *
plan_in_view(Query *parse, const char *query_string, int cursor_options,
			 ParamListInfo bound_params)
{
	planner_hook_type plan = previous_planner_hook ? previous_planner_hook : standard_planner;
	PlanningSlot *slot = &slots[MyProcNumber];
	PlannedStmt *result;

	/* The planner may call a function that plans a query of its own. */
	int			outer_pid = slot->pid;

	slot->pid = MyProcPid;
	PG_TRY();
	{
		result = plan(parse, query_string, cursor_options, bound_params);
	}
	PG_FINALLY();
	{
		slot->pid = outer_pid;
	}
	PG_END_TRY();

	return result;
}

void
planning_init(void)
{
	previous_planner_hook = planner_hook;
	planner_hook = plan_in_view;
}

Size
planning_shmem_size(void)
{
	return mul_size(MaxBackends, sizeof(PlanningSlot));
}

void
planning_shmem_init(void)
{
	slots = attach_zeroed_shmem("pg_contention planning", planning_shmem_size());
}

bool
process_is_planning(ProcNumber number, int pid)
{
	return number < MaxBackends && slots[number].pid == pid;
}
