/*
 * Reusing a snapshot without ProcArrayLock.  docs/testing.md says what this
 * covers and maps its steps to the C.
 *
 * mutant NO_SECOND_CHECK: assertion violated
 * mutant NO_BARRIER: assertion violated
 * mutant IGNORE_VETO: assertion violated
 * mutant NO_VETO: assertion violated
 * mutant NO_SECOND_READ: assertion violated
 */

#define COMMITS		3
#define STATEMENTS	3

#define SETTLED		0
#define TENTATIVE	1
#define VETOED		2
#define INVALID		0
#define EMPTY		255

/*
 * Transactions commit in order, so the completion count also serves as the
 * xmin of a snapshot built at that count.
 */
byte	count = 1;
byte	sharers;				/* of ProcArrayLock */
byte	xmin;
byte	bufferedXmin = EMPTY;	/* the reader's store, not yet in memory */
byte	state;
byte	removedBefore;			/* rows that older snapshots need are gone */

inline Drain()
{
	if
	:: bufferedXmin != EMPTY -> xmin = bufferedXmin; bufferedXmin = EMPTY
	:: else
	fi
}

active proctype Memory()
{
end:
	do
	:: atomic { bufferedXmin != EMPTY -> Drain() }
	od
}

active proctype Committer()
{
	do
	:: atomic { count <= COMMITS && sharers == 0 -> count++ }
	:: break
	od
}

/* GetSnapshotData(), with no xmin to start with, then the end of a statement */
active proctype Reader()
{
	byte	snapshot, statement;
	bool	reused;

	for (statement : 1 .. STATEMENTS)
	{
		/* SnapReuseTry() */
		reused = snapshot == count;
		if
		:: reused ->
			atomic { Drain(); state = TENTATIVE }
			bufferedXmin = snapshot;
#ifndef NO_BARRIER
			atomic { Drain() }
#endif
#ifndef NO_SECOND_CHECK
			reused = snapshot == count;
#endif
			atomic
			{
#ifndef IGNORE_VETO
				reused = reused && state == TENTATIVE;
#endif
				state = (reused -> SETTLED : state)
			}
			if
			:: !reused ->
				bufferedXmin = INVALID;
				atomic { Drain(); state = SETTLED }
			:: else
			fi
		:: else
		fi;

		if
		:: !reused ->
			sharers++;
			atomic { snapshot = count; bufferedXmin = snapshot }
			atomic { Drain(); sharers-- }
		:: else
		fi;

		assert(removedBefore <= snapshot);
		bufferedXmin = INVALID
	}
}

/* ComputeXidHorizons() and pruning, or a standby's search for conflicts */
active [2] proctype Remover()
{
	byte	horizon, floor;

end:
	do
	:: atomic { sharers++; floor = removedBefore }

	   /* ProcGetXmin() */
	   horizon = xmin;
#ifndef NO_VETO
	   if
	   :: horizon != INVALID ->
		   atomic
		   {
			   state = (state == TENTATIVE -> VETOED : state);
			   horizon = (state == VETOED -> INVALID : horizon)
		   }
#ifndef NO_SECOND_READ
		   horizon = (horizon == INVALID -> INVALID : xmin)
#endif
	   :: else
	   fi;
#endif

	   atomic
	   {
		   horizon = (horizon == INVALID -> count : horizon);

		   /* No stale xmin takes a horizon back behind an earlier one. */
		   assert(horizon >= floor);
		   sharers--
	   }
	   atomic
	   {
		   removedBefore = (horizon > removedBefore -> horizon : removedBefore);
		   horizon = 0;
		   floor = 0
	   }
	od
}
