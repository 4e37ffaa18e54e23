/*
 * The stack of free buffers.  This imitates BufStackPop, BufStackPush.
 *
 * No buffer is listed twice or lost.
 *
 * The model leaves out wraparound of the count.
 *
 * mutant NO_COUNT: assertion violated.*below
 * mutant NO_CLAIM: assertion violated
 * mutant NO_READ_BARRIER: assertion violated.*below
 * mutant NO_RELEASE: assertion violated.*below
 * mutant LINK_KEPT: assertion violated.*below
 */

#define BUFFERS		2
#define OPERATIONS	3			/* of one process; the other has one fewer */

#define LINK(b)		((b) - 1)
#define TOP			BUFFERS
#define VARS		(BUFFERS + 1)

#define PROCS		2
#define Loads(p, v)	true
#include "memory.inc"

/* A link is one of these, or a buffer's number, from 1. */
#define NOT_IN_LIST	0
#define END_OF_LIST	3

#define Index(top)	((top) % 4)
#ifdef NO_COUNT
#define NextTop(top, index)	index
#else
#define NextTop(top, index)	top / 4 * 4 + 4 + index
#endif

/* The stack as it should be */
byte	below[BUFFERS + 1];
byte	finished;

active [PROCS] proctype Backend()
{
	byte	me = SELF;
	byte	top, link, buf, done = me;

	/* The server starts with all the buffers listed. */
	atomic
	{
		if
		:: mem[TOP] == 0 ->
			mem[TOP] = 1;
			mem[LINK(1)] = 2;
			mem[LINK(2)] = END_OF_LIST;
			below[1] = 2;
			below[2] = END_OF_LIST
		:: else
		fi
	}

	do
	/* BufStackPop() */
	:: atomic { done < OPERATIONS -> done++; Load(top, TOP) }
	   do
	   :: atomic { Index(top) == END_OF_LIST -> top = 0; break }
	   :: atomic
		  {
			  Index(top) != END_OF_LIST ->
#ifndef NO_READ_BARRIER
			  ReadBarrier();
#endif
			  Load(link, LINK(Index(top)))
		  }
		  atomic
		  {
			  if
			  :: mem[TOP] == top ->
				  buf = Index(top);
				  assert(link == below[buf]);
				  below[buf] = NOT_IN_LIST;
				  Put(TOP, NextTop(top, link));
#ifndef LINK_KEPT
				  Store(LINK(buf), NOT_IN_LIST);
#endif
				  top = 0;
				  link = 0;
				  buf = 0;
				  break
			  :: else -> Fetch(top, TOP); link = 0
			  fi
		  }
	   od

	/* BufStackPush(), of any buffer, listed or not */
	:: atomic
	   {
		   done < OPERATIONS && Drained -> done++;
		   select (buf : 1 .. BUFFERS);
#ifndef NO_CLAIM
		   if
		   :: mem[LINK(buf)] == NOT_IN_LIST -> Put(LINK(buf), END_OF_LIST)
		   :: else -> buf = 0
		   fi
#endif
	   }
	   if
	   :: atomic { buf != 0 -> Load(top, TOP) }
		   do
		   :: Store(LINK(buf), Index(top));
			  atomic
			  {
				  /* The C relies on the swap's following the store. */
#ifndef NO_RELEASE
				  WriteBarrier();
#endif
				  if
				  :: mem[TOP] == top ->
					  assert(below[buf] == NOT_IN_LIST);
					  below[buf] = Index(top);
					  Put(TOP, NextTop(top, buf));
					  top = 0;
					  buf = 0;
					  break
				  :: else -> Fetch(top, TOP)
				  fi
			  }
		   od
	   :: buf == 0
	   fi

	/* In the end, a buffer that is not listed can be pushed. */
	:: atomic
	   {
		   done == OPERATIONS && Drained -> finished++;
		   Rest();
		   assert(finished < PROCS ||
				  (mem[LINK(1)] == below[1] && mem[LINK(2)] == below[2]));
		   break
	   }
	od
}
