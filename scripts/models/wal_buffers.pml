/*
 * Setting up WAL buffers without a lock.  This imitates xlogring.c,
 * crit_condition_variable.c, and the insertion, writing and reading of
 * buffers in xlog.c.
 *
 * Nobody waits forever.  Only complete data is written, a reader accepts no
 * replaced page, and a changed page stays locked until it is logged.
 *
 * The model leaves out other sizes of record, segment switches, start-up and
 * shared insertion locks.
 *
 * search THREE_RECORDS
 * search WITH_WRITER
 * search WITH_READER
 * mutant NO_FENCE_AFTER_PUBLISH in THREE_RECORDS: invalid end state
 * mutant NO_FENCE_AFTER_ENQUEUE in WITH_WRITER: invalid end state
 * mutant NO_FENCE_AFTER_WAIT in WITH_WRITER: assertion violated.*seen
 * mutant NO_FENCE_AFTER_LOOKUP in WITH_WRITER: assertion violated.*seen
 * mutant NO_FENCE_BEFORE_COPY in WITH_READER: assertion violated.*right
 * mutant NO_FENCE_AFTER_COPY in WITH_READER: assertion violated.*right
 * mutant EXIT_ON_DEATH in WITH_WRITER: assertion violated.*unlogged
 * mutant NO_LAP_CHECK in THREE_RECORDS: invalid end state
 * mutant NO_WRITE_CHECK in WITH_READER: assertion violated
 * mutant UNZEROED_LAST_PAGE in WITH_READER: assertion violated.*half
 */

/*
 * Positions count half pages, so that records can share a page.  The second
 * record is longer than the ring, and the third starts in mid-page when the
 * ring may be full.
 */
#define SLOTS		2
#define PAGE		2
#define RING		(SLOTS * PAGE)
#define START(i)	((i) == 0 -> 0 : ((i) == 1 -> 1 : ((i) == 2 -> 7 : 10)))

#ifdef THREE_RECORDS
#define INSERTERS	3
#else
#define INSERTERS	2
#endif
#define TOTAL		START(INSERTERS)

/* A page is known by its end, as in xlblocks. */
#define XLBLOCKS(slot)	(slot)
#define HEADER(slot)	(SLOTS + (slot))	/* the page it was last wiped for */
#define UP_TO		4			/* InitializedUpTo */
#define VARS		5

#define OTHER		2			/* the WAL writer's or the reader's number */
#define PROCS		3
#if defined(WITH_READER)
#define Loads(p, v)	(p != OTHER || v == XLBLOCKS(1) || v == HEADER(1))
#elif defined(WITH_WRITER)
#define Loads(p, v)	(p != OTHER || v < HEADER(0) || v == UP_TO)
#else
#define Loads(p, v)	true
#endif
#include "memory.inc"

#define Min(a, b)		((a) < (b) -> (a) : (b))
#define PageStart(p)	((p) - (p) % PAGE)
#define RoundUp(p)		PageStart((p) + PAGE - 1)
#define Slot(p)			((p) / PAGE % SLOTS)

#define ZEROS		0
#define RECORD		1
#define STALE		2

byte	InitializeReserved;
byte	half[RING];				/* what each half page holds */
byte	logWriteResult;
byte	CurrBytePos;
byte	insertingAt[PROCS] = NONE;

/* The condition variable, and each inserter's semaphore. */
byte	target[INSERTERS] = NONE;	/* NONE when not queued */
bool	posted[INSERTERS];

/* Inserter 0 has changed a data page, and holds its lock until it logs it. */
bool	pageLocked = true;
bool	unlogged = true;

hidden byte k;

/*
 * XLogRingClaim(), after RefreshXLogWriteResult() and its read barrier.  What
 * it reads could as well be stale as be read a moment earlier.
 */
inline Claim(wanted)
{
	atomic
	{
		Rest();
#if defined(NO_LAP_CHECK)
		to = PageStart(logWriteResult) + RING;
#elif defined(NO_WRITE_CHECK)
		to = mem[UP_TO] + RING;
#else
		to = Min(PageStart(logWriteResult), mem[UP_TO]) + RING;
#endif
		to = Min(to, wanted)
	}
	atomic
	{
		from = InitializeReserved;
		if
		:: from < to -> InitializeReserved = to; WriteBarrier()
		:: else -> to = from; ReadBarrier()
		fi;
		claimed = from < to
	}
}

#ifdef UNZEROED_LAST_PAGE
#define Covered(page)	((page) >= pos && (page) < last)
#else
#define Covered(page)	((page) >= pos && (page) + PAGE < last)
#endif

/* InitXLogPages().  A store that a barrier follows at once needs no buffer. */
inline InitPages()
{
	do
	:: atomic { from < to && Drained -> Put(XLBLOCKS(Slot(from)), 0) }
	   atomic
	   {
		   Put(HEADER(Slot(from)), from + PAGE);
		   half[from % RING] = (Covered(from) -> STALE : ZEROS);
		   half[from % RING + 1] = half[from % RING];
		   Store(XLBLOCKS(Slot(from)), from + PAGE);
		   from = from + PAGE
	   }
	:: atomic { from == to -> from = 0; to = 0; break }
	od
}

/* CritConditionVariableBroadcast() */
inline Broadcast()
{
	d_step
	{
		for (k : 0 .. INSERTERS - 1)
		{
			if
			:: target[k] <= reached ->
				assert(!posted[k]);
				posted[k] = true;
				target[k] = NONE
			:: else
			fi
		}
		reached = 0
	}
}

/* XLogRingAdvance() */
inline Advance()
{
	do
	:: atomic
	   {
#ifdef NO_FENCE_AFTER_PUBLISH
		   ReadBarrier();
#else
		   FullBarrier();
#endif
		   Load(from, UP_TO);
		   to = from
	   }
	   do
	   :: atomic
		  {
			  Load(seen, XLBLOCKS(Slot(to)));
			  if
			  :: seen == to + PAGE -> seen = 0; to = to + PAGE
			  :: seen != to + PAGE && to != from -> seen = 0; Rest(); break
			  :: else -> seen = 0; from = 0; to = 0; goto scanned
			  fi
		  }
	   od;
	   atomic
	   {
		   WriteBarrier();
		   if
		   :: mem[UP_TO] == from -> Put(UP_TO, to); reached = to
		   :: else
		   fi;
		   from = 0;
		   to = 0
	   }
	od;
scanned:
	skip;
	Broadcast()
}

/* The end of an insertion, or an exit.  The checkpointer can then get in. */
inline ReleaseLocks()
{
	insertingAt[me] = NONE;
	pageLocked = pageLocked && me != 0;
	assert(pageLocked || !unlogged)
}

/* CritConditionVariableWait().  The spinlock publishes the target. */
inline Wait()
{
	do
	:: atomic
	   {
		   Load(seen, UP_TO);
		   if
		   :: seen >= to -> seen = 0; break
		   :: else -> seen = 0
		   fi
	   }
	   atomic
	   {
		   target[me] = to;
#ifndef NO_FENCE_AFTER_ENQUEUE
		   FullBarrier()
#endif
	   }
	   atomic { Load(seen, UP_TO); claimed = seen >= to; seen = 0 }
	   if
	   :: atomic { claimed && target[me] != NONE -> target[me] = NONE; claimed = false; break }
	   :: atomic { posted[me] -> posted[me] = false; claimed = false; FullBarrier() }
#ifdef EXIT_ON_DEATH
	   /* The real sleep takes no notice of the postmaster's death. */
	   :: atomic { !claimed && !posted[me] -> ReleaseLocks() }
#endif
	   fi
	od;
	skip;
#ifndef NO_FENCE_AFTER_WAIT
	FullBarrier()
#endif
}

/* WaitXLogInsertionsToFinish() would return */
#define Finished(p)	(CurrBytePos >= (p) && insertingAt[0] >= (p) && insertingAt[1] >= (p) && insertingAt[2] >= (p))

/* XLogWrite(), under WALWriteLock: all that goes to disk is the right data. */
inline Write(unit)
{
	do
	:: Finished(logWriteResult - logWriteResult % unit + unit) ->
		assert(mem[HEADER(Slot(logWriteResult))] == PageStart(logWriteResult) + PAGE);
		assert(half[logWriteResult % RING] == RECORD);
		assert(half[PageStart(logWriteResult) % RING + 1] != STALE);
		logWriteResult++
	:: else -> break
	od;
	skip
}

active [INSERTERS] proctype Inserter()
{
	byte	me = SELF;
	byte	pos, last, from, to, reached, seen;
	bool	claimed;

	Rest();
	atomic
	{
		CurrBytePos == START(me) ->
		pos = CurrBytePos;
		last = START(me + 1);
		CurrBytePos = last;
		insertingAt[me] = 0;
		ReadBarrier()
	}

	do
	:: atomic
	   {
		   /* GetXLogBuffer() */
		   pos < last -> Load(seen, XLBLOCKS(Slot(pos)));
		   if
		   :: seen == PageStart(pos) + PAGE ->
#ifndef NO_FENCE_AFTER_LOOKUP
			   FullBarrier();
#endif
			   goto copy
		   :: else -> seen = 0; insertingAt[me] = pos; Rest()
		   fi
	   }

	   /* AdvanceXLInsertBuffer() */
	   do
	   :: Claim(RoundUp(last));
		  if
		  :: atomic { claimed -> claimed = from <= pos && pos < to }
			  InitPages();
			  Advance();
			  if
			  :: atomic { claimed -> claimed = false; break }
			  :: else
			  fi
		  :: atomic
			 {
				 !claimed ->
				 if
				 :: from > pos -> to = PageStart(pos) + PAGE
				 :: from <= pos && from < RoundUp(pos) -> to = RoundUp(pos)
				 :: else -> to = from + PAGE - RING
				 fi
			 }
			  Wait();
			  atomic
			  {
				  if
				  :: from > pos -> from = 0; to = 0; break
				  :: from <= pos && from < RoundUp(pos)

				  /* EvictXLogPages() */
				  :: from <= pos && from >= RoundUp(pos) &&
					  (Finished(to) || logWriteResult >= to) -> Write(PAGE)
				  fi;
				  from = 0;
				  to = 0;
				  Rest()
			  }
		  fi
	   od;
	   atomic
	   {
		   Load(seen, XLBLOCKS(Slot(pos)));
		   assert(seen == PageStart(pos) + PAGE)
	   }
copy:
	   atomic
	   {
		   Load(seen, HEADER(Slot(pos)));
		   assert(seen == PageStart(pos) + PAGE);
		   do
		   :: pos < Min(seen, last) -> half[pos % RING] = RECORD; pos++
		   :: else -> break
		   od;
		   seen = 0
	   }
	:: atomic
	   {
		   pos == last && Drained ->
		   unlogged = unlogged && me != 0;
		   ReleaseLocks();
		   Rest();
		   break
	   }
	od
}

#ifdef WITH_WRITER
/* PreinitXLogPages(), once, at any time */
active proctype WalWriter()
{
	byte	me = OTHER;
	byte	pos, last;			/* it has no record */
	byte	from, to, reached, seen;
	bool	claimed;

	Claim(RoundUp(TOTAL));
	if
	:: claimed -> InitPages(); Advance()
	:: else
	fi;
	atomic { from = 0; to = 0; claimed = false; Rest() }
}
#endif

/* XLogFlush(), any number of times; the others must manage without it. */
active proctype Flusher()
{
	do
	:: atomic { Finished(logWriteResult + 1) -> Write(1) }
	:: break
	od
}

#ifdef WITH_READER
/* WALReadFromBuffers(), of the second page */
active proctype Reader()
{
	byte	me = OTHER;
	byte	seen;
	bool	right;

	Load(seen, XLBLOCKS(1));
	if
	:: seen == 2 * PAGE ->
#ifndef NO_FENCE_BEFORE_COPY
		ReadBarrier();
#endif
		atomic { Load(seen, HEADER(1)); right = seen == 2 * PAGE }
#ifndef NO_FENCE_AFTER_COPY
		ReadBarrier();
#endif
		atomic { Load(seen, XLBLOCKS(1)); assert(right || seen != 2 * PAGE) }
	:: else
	fi;
	atomic { seen = 0; right = false; Rest() }
}
#endif
