/*
 * Reusing a snapshot without ProcArrayLock.  This imitates SnapReuseTry,
 * GetSnapshotData, ComputeXidHorizons.
 *
 * No snapshot loses its rows or misses a commit that its client knew of.
 *
 * The model leaves out cursors, imported snapshots and PREPARE.
 *
 * search ONE_REMOVER
 * search TWO_REMOVERS
 * mutant NO_SECOND_CHECK in ONE_REMOVER: assertion violated.*floor
 * mutant NO_BARRIER in ONE_REMOVER: assertion violated.*removedBefore<=
 * mutant IGNORE_VETO in ONE_REMOVER: assertion violated.*floor
 * mutant NO_VETO in ONE_REMOVER: assertion violated.*floor
 * mutant NO_SECOND_READ in ONE_REMOVER: assertion violated.*floor
 * mutant NO_BARRIER_BEFORE_COUNT in ONE_REMOVER: assertion violated.*known
 * mutant NO_BARRIER_BEFORE_STATE in ONE_REMOVER: assertion violated.*floor
 * mutant NO_BARRIER_AFTER_STATE in ONE_REMOVER: assertion violated.*floor
 * mutant NO_BARRIER_BEFORE_XMIN in ONE_REMOVER: assertion violated.*floor
 * mutant NO_BARRIER_BEFORE_SETTLED in ONE_REMOVER: assertion violated.*floor
 */

#ifdef TWO_REMOVERS
#define REMOVERS	2
#define COMMITS		1
#define STATEMENTS	2
#else
#define REMOVERS	1
#define COMMITS		3
#define STATEMENTS	3
#endif

#define COMPLETED	0
#define XMIN		1
#define STATE		2
#define VARS		3

#define READER		0
#define COMMITTER	(REMOVERS + 1)
#define PROCS		(REMOVERS + 2)
#define Loads(p, v)	(p != COMMITTER && (p == READER) == (v == COMPLETED))
#include "memory.inc"

#define SETTLED		0
#define TENTATIVE	1
#define VETOED		2
#define INVALID		0

/*
 * Transactions commit in order, so the completion count also serves as the
 * xmin of a snapshot built at that count.
 */
#define Count		(mem[COMPLETED] + 1)

byte	sharers;				/* of ProcArrayLock */
byte	removedBefore;			/* rows that older snapshots need are gone */

/* GetSnapshotData(), with no xmin to start with, then the end of a statement */
active proctype Reader()
{
	byte	me = READER;
	byte	snapshot, statement, known, seen;
	bool	reused;

#define Check() \
	atomic { Load(seen, COMPLETED); reused = snapshot == seen + 1; seen = 0 }

	for (statement : 1 .. STATEMENTS)
	{
		/* SnapReuseTry(), for a client that knows of every commit so far */
		atomic
		{
			known = Count;
#ifndef NO_BARRIER_BEFORE_COUNT
			ReadBarrier();
#endif
			Check();
			assert(!reused || snapshot >= known);
			known = 0
		}
		if
		:: reused ->
			Store(STATE, TENTATIVE);
#ifndef NO_BARRIER_BEFORE_XMIN
			WriteBarrier();
#endif
			Store(XMIN, snapshot);
#ifndef NO_BARRIER
			FullBarrier();
#endif
#ifndef NO_SECOND_CHECK
			Check();
#endif
			atomic
			{
#ifndef IGNORE_VETO
				reused = reused && mem[STATE] == TENTATIVE;
#endif
				if
				:: reused -> Put(STATE, SETTLED)
				:: else
				fi
			}
			if
			:: !reused ->
				Store(XMIN, INVALID);
#ifndef NO_BARRIER_BEFORE_SETTLED
				WriteBarrier();
#endif
				Store(STATE, SETTLED)
			:: else
			fi
		:: else
		fi;

		if
		:: !reused ->
			atomic { sharers++; ReadBarrier(); snapshot = Count; Store(XMIN, snapshot) }
			atomic { WriteBarrier(); sharers-- }
		:: else
		fi;

		atomic { assert(removedBefore <= snapshot); reused = false; Store(XMIN, INVALID) }
	}
}

/* ComputeXidHorizons() and pruning, or a standby's search for conflicts */
active [REMOVERS] proctype Remover()
{
	byte	me = SELF;
	byte	horizon, floor, seen;

	Rest();
end:
	do
	:: atomic { sharers++; FullBarrier(); floor = removedBefore }

	   /* ProcGetXmin() */
	   Load(horizon, XMIN);
#ifndef NO_VETO
	   if
	   :: atomic
		  {
			  horizon != INVALID ->
#ifndef NO_BARRIER_BEFORE_STATE
			  ReadBarrier();
#endif
			  Load(seen, STATE)
		  }
		  atomic
		  {
			  if
			  :: seen == TENTATIVE && mem[STATE] == TENTATIVE ->
				  Put(STATE, VETOED);
				  seen = VETOED
			  :: seen == TENTATIVE && mem[STATE] != TENTATIVE -> Fetch(seen, STATE)
			  :: else
			  fi
		  }
		  atomic
		  {
			  if
			  :: seen == VETOED -> horizon = INVALID
			  :: else ->
#ifndef NO_BARRIER_AFTER_STATE
				  ReadBarrier();
#endif
#ifndef NO_SECOND_READ
				  Load(horizon, XMIN)
#endif
			  fi;
			  seen = 0;
			  Rest()
		  }
	   :: horizon == INVALID
	   fi;
#endif

	   atomic
	   {
		   horizon = (horizon == INVALID -> Count : horizon);

		   /* No stale xmin takes a horizon back behind an earlier one. */
		   assert(horizon >= floor);
		   floor = 0;
		   sharers--;
		   Rest()
	   }
	   atomic
	   {
		   removedBefore = (horizon > removedBefore -> horizon : removedBefore);
		   horizon = 0
	   }
	od
}

active proctype Committer()
{
	byte	me = COMMITTER;

end:
	do
	:: atomic { Count <= COMMITS && sharers == 0 -> Put(COMPLETED, Count) }
	od
}
