/*
 * A lazy VXID lock.  This imitates VirtualXactLock, and its owner's side in
 * lock.c.
 *
 * No waiter waits forever, or returns before it can see the transaction's
 * work.
 *
 * The model leaves out prepared transactions and deadlock detection.
 *
 * mutant ENTER_BEFORE_SWAP: assertion violated.*inTable
 * mutant NO_SECOND_LOOK: assertion violated.*inTable
 * mutant NO_BARRIER_AT_START: assertion violated.*ended
 * mutant NO_BARRIER_AT_END: assertion violated.*ended
 * mutant NO_BARRIER_IN_WAITER: assertion violated.*ended
 */

#define TRANSACTIONS	2

#define WORD		0
#define ADVERTISED	1			/* vxid.lxid */
#define ENDED		2			/* the last transaction whose work is done */
#define VARS		3

#define OWNER		0
#define PROCS		3
#define Loads(p, v)	(p != OWNER)
#include "memory.inc"

/* The word: no lock, or a transaction's, on the fast path or moved. */
#define NO_LOCK		0
#define FAST(lxid)	(2 * (lxid) + 1)
#define MOVED(lxid)	(2 * (lxid))
#define Lxid(word)	((word) / 2)

bool	fpInfoLock;
bool	inTable[TRANSACTIONS + 1];	/* the owner's lock is in the main table */

#define Lock()		atomic { !fpInfoLock -> fpInfoLock = true; ReadBarrier() }
#define Unlock()	atomic { WriteBarrier(); fpInfoLock = false }

active proctype Owner()
{
	byte	me = OWNER;
	byte	lxid;
	bool	moved;

	for (lxid : 1 .. TRANSACTIONS)
	{
		/* VirtualXactLockTableInsert() */
		Store(WORD, FAST(lxid));
#ifndef NO_BARRIER_AT_START
		WriteBarrier();
#endif
		Store(ADVERTISED, lxid);

		Store(ADVERTISED, 0);
		Store(ENDED, lxid);

		/* VirtualXactLockTableCleanup() */
#ifndef NO_BARRIER_AT_END
		WriteBarrier();
#endif
		atomic
		{
			Settled(WORD) -> moved = mem[WORD] != FAST(lxid);
			if
			:: !moved -> Put(WORD, NO_LOCK)
			:: else
			fi
		}
		if
		:: moved ->
			Lock();
#ifndef NO_SECOND_LOOK
			moved = mem[WORD] == MOVED(lxid);
#endif
			Store(WORD, NO_LOCK);
			Unlock();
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
	byte	me = SELF;
	byte	lxid, seen, ended;
	bool	running;

	Rest();
end:
	atomic { mem[ADVERTISED] != 0 -> lxid = mem[ADVERTISED] }

	Lock();
	atomic { Load(seen, WORD); running = Lxid(seen) == lxid }

	if
	:: running && seen == FAST(lxid) ->
#ifdef ENTER_BEFORE_SWAP
		inTable[lxid] = true;
#endif
		atomic
		{
			running = mem[WORD] == FAST(lxid);
			if
			:: running -> Put(WORD, MOVED(lxid))
			:: else -> assert(!inTable[lxid])	/* nobody would release it */
			fi
		}
	:: else
	fi;
#ifndef NO_BARRIER_IN_WAITER
	FullBarrier();
#endif

	if
	:: running && seen == FAST(lxid) -> inTable[lxid] = true
	:: running && seen == FAST(lxid) ->
		/* Out of shared memory: put the lock back, and fail. */
		Store(WORD, FAST(lxid));
		Unlock();
		goto done
	:: else
	fi;

	/* The XID that we read now belongs to this transaction, not a later one. */
	atomic
	{
		Load(seen, ADVERTISED);
		assert(!running || seen == 0 || seen == lxid);
		seen = 0
	}
	Unlock();

	if
	:: running -> atomic { !inTable[lxid] -> ReadBarrier() }
	:: else
	fi;
	atomic { Load(ended, ENDED); assert(ended >= lxid); ended = 0 }
done:
	atomic { lxid = 0; seen = 0; running = false; Rest() }
}
