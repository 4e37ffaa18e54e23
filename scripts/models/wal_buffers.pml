/*
 * Setting up WAL buffers without a lock.  docs/testing.md says what this
 * covers and maps its steps to the C.
 *
 * mutant NO_FENCES: (assertion violated|invalid end state)
 * mutant NO_FENCE_AFTER_PUBLISH: invalid end state
 * mutant NO_FENCE_AFTER_ENQUEUE: invalid end state
 * mutant EXIT_ON_DEATH: assertion violated.*unlogged
 * mutant NO_LAP_CHECK: invalid end state
 * mutant NO_WRITE_CHECK: assertion violated
 * mutant UNZEROED_LAST_PAGE: assertion violated.*half
 */

#define SLOTS		2
#define INSERTERS	3
#define WRITER		INSERTERS	/* the WAL writer's number */
#define PROCS		4

/*
 * Positions count half pages, so that records can share a page.  The three
 * records fill five pages, two laps and a half.  The second is longer than
 * the ring, and the third starts in mid-page when the ring may be full.
 */
#define PAGE		2
#define RING		(SLOTS * PAGE)
#define TOTAL		10
#define START(i)	((i) == 0 -> 0 : ((i) == 1 -> 1 : ((i) == 2 -> 7 : TOTAL)))

#define Min(a, b)		((a) < (b) -> (a) : (b))
#define PageStart(p)	((p) - (p) % PAGE)
#define RoundUp(p)		PageStart((p) + PAGE - 1)
#define Slot(p)			((p) / PAGE % SLOTS)

#define NONE		255

#define ZEROS		0
#define RECORD		1
#define STALE		2

/* Shared memory.  A page is known by its end, as in xlblocks. */
byte	InitializeReserved;
byte	InitializedUpTo;
byte	xlblocks[SLOTS];
byte	header[SLOTS];			/* the page that a buffer was last wiped for */
byte	half[RING];				/* what each half page holds */
byte	logWriteResult;
byte	CurrBytePos;
byte	insertingAt[INSERTERS] = NONE;

/* The condition variable, and each inserter's semaphore. */
byte	target[INSERTERS] = NONE;	/* NONE when not queued */
bool	inLowestTarget[INSERTERS];	/* false while that store is buffered */
bool	posted[INSERTERS];

/* Inserter 0 has changed a data page, and holds its lock until it logs it. */
bool	pageLocked = true;
bool	unlogged = true;
bool	postmasterDead;

/*
 * Store buffers.  A plain store waits here, and reaches memory at any time
 * and in any order.  Its process sees it at once.  Compare-and-swap acts on
 * memory and leaves the buffer alone.
 */
byte	bufferedXlblocks[PROCS * SLOTS] = NONE;
byte	bufferedWipe[PROCS * SLOTS] = NONE; /* odd for the header alone */

#define Mine(array, slot)	array[me * SLOTS + (slot)]
#define Load(array, buffer, slot) \
	(Mine(buffer, slot) != NONE -> Mine(buffer, slot) : array[slot])
#define IsPublished(page) \
	(Load(xlblocks, bufferedXlblocks, Slot(page)) == (page) + PAGE)

hidden byte k;

inline CommitXlblocks(n)
{
	if
	:: bufferedXlblocks[n] != NONE ->
		xlblocks[(n) % SLOTS] = bufferedXlblocks[n];
		bufferedXlblocks[n] = NONE
	:: else
	fi
}

inline CommitWipe(n)
{
	if
	:: bufferedWipe[n] != NONE ->
		header[(n) % SLOTS] = PageStart(bufferedWipe[n]);
		half[(n) % SLOTS * PAGE] = (bufferedWipe[n] % PAGE -> STALE : ZEROS);
		half[(n) % SLOTS * PAGE + 1] = half[(n) % SLOTS * PAGE];
		bufferedWipe[n] = NONE
	:: else
	fi
}

inline Drain()
{
	for (k : me * SLOTS .. me * SLOTS + SLOTS - 1)
	{
		CommitWipe(k);
		CommitXlblocks(k)
	}
	if
	:: me != WRITER && target[me] != NONE -> inLowestTarget[me] = true
	:: else
	fi
}

inline FullBarrier()
{
#ifdef NO_FENCES
	skip
#else
	Drain()
#endif
}

active proctype Memory()
{
end:
	do
#define COMMITS(n) \
	:: d_step { bufferedXlblocks[n] != NONE -> CommitXlblocks(n) } \
	:: d_step { bufferedWipe[n] != NONE -> CommitWipe(n) }
	COMMITS(0) COMMITS(1) COMMITS(2) COMMITS(3)
	COMMITS(4) COMMITS(5) COMMITS(6) COMMITS(7)
#define SHOWS(i) \
	:: d_step { target[i] != NONE && !inLowestTarget[i] -> inLowestTarget[i] = true }
	SHOWS(0) SHOWS(1) SHOWS(2)
	od
}

/* XLogRingClaim(), after RefreshXLogWriteResult() */
inline Claim(wanted)
{
	atomic
	{
#if defined(NO_LAP_CHECK)
		to = PageStart(logWriteResult) + RING;
#elif defined(NO_WRITE_CHECK)
		to = InitializedUpTo + RING;
#else
		to = Min(PageStart(logWriteResult), InitializedUpTo) + RING;
#endif
		to = Min(to, wanted)
	}
	atomic
	{
		from = InitializeReserved;
		if
		:: from < to -> InitializeReserved = to; FullBarrier()
		:: else -> to = from
		fi;
		claimed = from < to
	}
}

#ifdef UNZEROED_LAST_PAGE
#define Covered(page)	((page) >= pos && (page) < last)
#else
#define Covered(page)	((page) >= pos && (page) + PAGE < last)
#endif

/* InitXLogPages() */
inline InitPages()
{
	do
	:: atomic { from < to -> Mine(bufferedXlblocks, Slot(from)) = 0; Drain();
				Mine(bufferedWipe, Slot(from)) = from + PAGE + Covered(from) }
	   atomic { Drain(); Mine(bufferedXlblocks, Slot(from)) = from + PAGE;
				from = from + PAGE }
	:: else -> break
	od
}

#define Wakes(i)	(target[i] <= reached)
#define SeenToWake(i) (Wakes(i) && inLowestTarget[i])

/* CritConditionVariableBroadcast() */
inline Broadcast()
{
	atomic
	{
		FullBarrier();
		if
		:: SeenToWake(0) || SeenToWake(1) || SeenToWake(2) ->
			for (k : 0 .. INSERTERS - 1)
			{
				if
				:: Wakes(k) ->
					assert(!posted[k]);
					posted[k] = true;
					target[k] = NONE;
					inLowestTarget[k] = false
				:: else
				fi
			}
		:: else
		fi;
		reached = 0
	}
}

/* XLogRingAdvance() */
inline Advance()
{
	do
	:: atomic
	   {
#ifndef NO_FENCE_AFTER_PUBLISH
		   FullBarrier();
#endif
		   from = InitializedUpTo;
		   to = from
	   }
	   do
	   :: atomic { IsPublished(to) -> to = to + PAGE }
	   :: atomic { !IsPublished(to) && to != from -> break }
	   :: atomic { !IsPublished(to) && to == from -> from = 0; to = 0; goto scanned }
	   od;
	   atomic
	   {
		   FullBarrier();
		   if
		   :: InitializedUpTo == from -> InitializedUpTo = to; reached = to
		   :: else
		   fi;
		   from = 0;
		   to = 0
	   }
	od;
scanned:
	Broadcast()
}

/* The end of an insertion, or an exit.  The checkpointer can then get in. */
inline ReleaseLocks()
{
	insertingAt[me] = NONE;
	pageLocked = pageLocked && me != 0;
	assert(pageLocked || !unlogged)
}

/* CritConditionVariableWait() */
inline Wait(upto)
{
	do
	:: atomic { InitializedUpTo >= upto -> break }
	:: InitializedUpTo < upto ->
		atomic
		{
			target[me] = upto;
#ifndef NO_FENCE_AFTER_ENQUEUE
			FullBarrier()
#endif
		}
		if
		:: InitializedUpTo >= upto ->
			/* Dequeue ourselves or, if a waker did, absorb its post. */
			atomic
			{
				assert(posted[me] == (target[me] == NONE));
				target[me] = NONE;
				inLowestTarget[me] = false;
				posted[me] = false
			}
		:: else ->
			do
			:: atomic { posted[me] -> posted[me] = false; break }

			/* The postmaster can die during any sleep of inserter 0. */
			:: atomic
			   {
				   me == 0 && !postmasterDead && !posted[me] -> postmasterDead = true;
#ifdef EXIT_ON_DEATH
				   ReleaseLocks()
#endif
			   }
			od
		fi
	od
}

/* WaitXLogInsertionsToFinish() would return */
#define Finished(p)	(CurrBytePos >= (p) && insertingAt[0] >= (p) && insertingAt[1] >= (p) && insertingAt[2] >= (p))

/* XLogWrite(), under WALWriteLock: all that goes to disk is the right data. */
inline Write(unit)
{
	do
	:: Finished(logWriteResult - logWriteResult % unit + unit) ->
		assert(xlblocks[Slot(logWriteResult)] == PageStart(logWriteResult) + PAGE);
		assert(header[Slot(logWriteResult)] == PageStart(logWriteResult) + PAGE);
		assert(half[logWriteResult % RING] == RECORD);
		assert(half[PageStart(logWriteResult) % RING + 1] != STALE);
		logWriteResult++
	:: else -> break
	od;
	skip
}

active [INSERTERS] proctype Inserter()
{
	byte	me = _pid - 1;
	byte	pos, last, from, to, reached;
	bool	claimed;

	atomic
	{
		CurrBytePos == START(me) ->
		pos = CurrBytePos;
		last = START(me + 1);
		CurrBytePos = last;
		insertingAt[me] = 0
	}

	do
	:: atomic { pos == last -> break }

	/* GetXLogBuffer()'s fast path, and the copy */
	:: atomic
	   {
		   pos < last && IsPublished(PageStart(pos)) ->
		   Drain();
		   assert(header[Slot(pos)] == PageStart(pos) + PAGE);
		   half[pos % RING] = RECORD;
		   pos++
	   }

	/* AdvanceXLInsertBuffer() */
	:: atomic { pos < last && !IsPublished(PageStart(pos)) -> insertingAt[me] = pos }
	   do
	   :: Claim(RoundUp(last));
		  if
		  :: claimed ->
			  claimed = from <= pos && pos < to;
			  InitPages();
			  Advance();
			  if
			  :: atomic { claimed -> claimed = false; break }
			  :: else
			  fi
		  :: !claimed && from > pos ->
			  from = 0; to = 0;
			  Wait(PageStart(pos) + PAGE);
			  break
		  :: !claimed && from <= pos && from < RoundUp(pos) ->
			  from = 0; to = 0;
			  Wait(RoundUp(pos))
		  :: else ->
			  Wait(from + PAGE - RING);

			  /* EvictXLogPages() */
			  atomic
			  {
				  Finished(from + PAGE - RING) ||
				  logWriteResult >= from + PAGE - RING ->
				  Write(PAGE);
				  from = 0;
				  to = 0
			  }
		  fi
	   od;
	   atomic { assert(IsPublished(PageStart(pos))); from = 0; to = 0 }
	od;

	atomic
	{
		unlogged = unlogged && me != 0;
		ReleaseLocks();
		pos = 0;
		last = 0
	}
}

/* PreinitXLogPages(), once, at any time */
active proctype WalWriter()
{
	byte	me = WRITER;
	byte	pos, last;			/* it has no record */
	byte	from, to, reached;
	bool	claimed;

	Claim(RoundUp(TOTAL));
	if
	:: claimed -> InitPages(); Advance()
	:: else
	fi
}

/* XLogFlush(), any number of times; the others must manage without it. */
active proctype Flusher()
{
	do
	:: atomic { Finished(logWriteResult + 1) -> Write(1) }
	:: break
	od
}

/* WALReadFromBuffers(), of the second page, any number of times */
active proctype Reader()
{
	bool	right;

end:
	do
	:: logWriteResult > PAGE && xlblocks[1] == 2 * PAGE ->
		right = header[1] == 2 * PAGE && half[PAGE] == RECORD;
		atomic { assert(right || xlblocks[1] != 2 * PAGE); right = false }
	od
}
