/*
 * A lazy VXID lock.  docs/testing.md says what this covers and maps its steps
 * to the C.
 *
 * mutant ENTER_BEFORE_SWAP: invalid end state
 * mutant NO_SECOND_LOOK: assertion violated.*inTable
 * mutant NO_BARRIER: assertion violated.*ended
 */

#define TRANSACTIONS	2

/* The word: no lock, or a transaction's, on the fast path or moved. */
#define NONE		0
#define FAST(lxid)	(2 * (lxid) + 1)
#define MOVED(lxid)	(2 * (lxid))
#define Lxid(word)	((word) / 2)

byte	word;
byte	bufferedWord;			/* the owner's store, not yet in memory */
byte	advertised;				/* vxid.lxid */
bool	fpInfoLock;
bool	inTable[TRANSACTIONS + 1];	/* the owner's lock is in the main table */
byte	ended;					/* the last transaction whose work is done */

inline Drain()
{
	if
	:: bufferedWord != NONE -> word = bufferedWord; bufferedWord = NONE
	:: else
	fi
}

active proctype Memory()
{
end:
	do
	:: atomic { bufferedWord != NONE -> Drain() }
	od
}

active proctype Owner()
{
	byte	lxid;
	bool	moved;

	for (lxid : 1 .. TRANSACTIONS)
	{
		/* VirtualXactLockTableInsert() */
		bufferedWord = FAST(lxid);
#ifndef NO_BARRIER
		atomic { Drain() }
#endif
		advertised = lxid;

		atomic { advertised = 0; ended = lxid }

		/* VirtualXactLockTableCleanup() */
		atomic
		{
			Drain();
			moved = word != FAST(lxid);
			word = (moved -> word : NONE)
		}
		if
		:: moved ->
			atomic { !fpInfoLock -> fpInfoLock = true }
#ifndef NO_SECOND_LOOK
			moved = word == MOVED(lxid);
#endif
			word = NONE;
			fpInfoLock = false;
			if
			:: moved -> atomic { assert(inTable[lxid]); inTable[lxid] = false }
			:: else
			fi
		:: else
		fi
	}
}

/* VirtualXactLock() */
active [2] proctype Waiter()
{
	byte	lxid, seen;
	bool	running;

end:
	atomic { advertised != 0 -> lxid = advertised }

	atomic { !fpInfoLock -> fpInfoLock = true }
	seen = word;
	running = Lxid(seen) == lxid;

	if
	:: running && seen == FAST(lxid) ->
#ifdef ENTER_BEFORE_SWAP
		inTable[lxid] = true;
#endif
		atomic
		{
			running = word == FAST(lxid);
			word = (running -> MOVED(lxid) : word)
		}
		if
		:: running -> inTable[lxid] = true
		:: running ->
			/* Out of shared memory: put the lock back, and fail. */
			inTable[lxid] = false;
			word = FAST(lxid);
			fpInfoLock = false;
			goto failed
		:: else
		fi
	:: else
	fi;

	/* The XID that we read now belongs to this transaction, not a later one. */
	assert(!running || advertised == 0 || advertised == lxid);
	fpInfoLock = false;

	!inTable[lxid];
	assert(ended >= lxid);
failed:
	skip
}
