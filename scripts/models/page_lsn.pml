/*
 * Reading a page's LSN without the header's spinlock.  This imitates
 * BufferTryGetLSN.
 *
 * No half-written LSN is accepted.
 *
 * The model leaves out a read that lasts for 4 GB of WAL.
 *
 * mutant NO_LOCK_CHECK: assertion violated
 * mutant NO_SECOND_LOAD: assertion violated
 * mutant NO_FIRST_BARRIER: assertion violated
 * mutant NO_SECOND_BARRIER: assertion violated
 */

#define LSN			0			/* a decimal digit for each half */
#define LOCKED		1
#define VARS		2

#define WRITER		0
#define READER		1
#define PROCS		2
#define Loads(p, v)	(p == READER)
#include "memory.inc"

/*
 * The high half changes once.  If it changed twice during one read, which takes
 * 4GB of WAL, the same torn value could appear again and be accepted.
 */
#define WRITES		3
#define Nth(n)		((n) == 0 -> 0 : ((n) == 1 -> 5 : ((n) == 2 -> 12 : 15)))

byte	begun;

/* MarkBufferDirtyHint(), whose PageSetLSN() stores the halves in any order */
active proctype Writer()
{
	byte	me = WRITER;

	do
	:: atomic { begun < WRITES && Drained -> Put(LOCKED, true); begun++ }
	   if
	   :: Store(LSN, Nth(begun) / 10 * 10 + Nth(begun - 1) % 10)
	   :: Store(LSN, Nth(begun - 1) / 10 * 10 + Nth(begun) % 10)
	   fi;
	   Store(LSN, Nth(begun));
	   WriteBarrier();
	   Store(LOCKED, false)
	:: begun == WRITES -> break
	od
}

/* BufferTryGetLSN() */
active proctype Reader()
{
	byte	me = READER;
	byte	lsn, again;
	bool	locked;

#define WasSet(n)	(n <= begun && lsn == Nth(n))

	Load(lsn, LSN);
#ifndef NO_FIRST_BARRIER
	ReadBarrier();
#endif
#ifndef NO_LOCK_CHECK
	Load(locked, LOCKED);
#endif
#ifndef NO_SECOND_BARRIER
	ReadBarrier();
#endif
#ifdef NO_SECOND_LOAD
	again = lsn;
#else
	Load(again, LSN);
#endif
	assert(locked || lsn != again || WasSet(0) || WasSet(1) || WasSet(2) || WasSet(3))
}
