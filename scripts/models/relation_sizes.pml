/*
 * Remembered relation sizes.  This imitates smgrnblocks_estimate,
 * SMgrSizeChanged.
 *
 * An estimate includes each extension that had returned.
 *
 * The model leaves out truncation and expiry.
 *
 * mutant NO_READ_BARRIER: assertion violated.*atLeast
 * mutant COUNT_BEFORE_CHANGE: assertion violated.*atLeast
 * mutant GENERATION_AFTER_SIZE: assertion violated.*atLeast
 */

#define GENERATION	0
#define SIZE		1
#define VARS		2

#define PLANNER		2
#define PROCS		3
#define Loads(p, v)	(p == PLANNER)
#include "memory.inc"

byte	extended;				/* how many extensions have returned */

/* smgrextend(), and SMgrSizeChanged() */
active [2] proctype Extender()
{
	byte	me = SELF;

#ifdef COUNT_BEFORE_CHANGE
	atomic { Put(GENERATION, mem[GENERATION] + 1) }
#endif
	atomic { Put(SIZE, mem[SIZE] + 1) }
#ifndef COUNT_BEFORE_CHANGE
	atomic { Put(GENERATION, mem[GENERATION] + 1) }
#endif
	extended++
}

/* smgrnblocks_estimate(), any number of times */
active proctype Planner()
{
	byte	me = PLANNER;
	byte	generation, known = NONE, size, atLeast;

	do
	:: if
	   :: atomic { ReadBarrier(); atLeast = extended }	/* it takes some lock */
	   :: skip
	   fi;
	   Load(generation, GENERATION);
	   if
	   :: generation != known ->
#ifndef NO_READ_BARRIER
		   ReadBarrier();
#endif
		   Load(size, SIZE);
#ifdef GENERATION_AFTER_SIZE
		   Load(generation, GENERATION);
#endif
		   known = generation
	   :: else
	   fi;
	   assert(size >= atLeast)
	:: break
	od
}
