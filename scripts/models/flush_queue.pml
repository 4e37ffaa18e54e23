/*
 * Waiting for a WAL flush.  This imitates XLogFlush, flushqueue.c,
 * XLogBackgroundFlush.
 *
 * Nobody is left asleep or returns before the flush, whether or not sleeps
 * time out.
 *
 * The model leaves out starvation and commit_delay.
 *
 * search PATIENT
 * search IMPATIENT
 * mutant NO_SUCCESSOR in PATIENT: invalid end state
 * mutant DONE_SUCCESSOR_RETURNS in PATIENT: invalid end state
 * mutant ERROR_BEFORE_LEAVING in PATIENT: invalid end state
 * mutant SLEEP_BEHIND_WRITER in PATIENT: invalid end state
 * mutant TRUST_ANY_WAKE_UP in PATIENT: assertion violated.*known
 * mutant NO_BARRIER_IN_LOCK in PATIENT: assertion violated.*known
 */

#define BACKENDS	3
#define PAST_END	9
#define MAX_SLEEPS	2			/* fewer than in the C, so that it is reached */

#define FLUSHED		0			/* logFlushResult */
#define VARS		1

#define WRITER		BACKENDS
#define PROCS		4
#define Loads(p, v)	(p != WRITER)
#include "memory.inc"

byte	inserted;
bool	WALWriteLock;

/* The queue.  A step that uses it holds the spinlock. */
byte	leader = NONE;
#define hasLeader	(leader != NONE)
byte	target[BACKENDS];		/* 0 once a leader has covered it */
bool	queued[BACKENDS];

hidden byte k;

#define Uncovered(i)	(queued[i] && target[i] > known)

/* FlushQueueLeave().  The successor is any of the uncovered. */
inline Leave()
{
	atomic
	{
		leader = (leader == me -> NONE : leader);
#ifndef NO_SUCCESSOR
		if
		:: Uncovered(0) -> queued[0] = false
		:: Uncovered(1) -> queued[1] = false
		:: Uncovered(2) -> queued[2] = false
		:: else
		fi;
#endif
		d_step
		{
			for (k : 0 .. BACKENDS - 1)
			{
				if
				:: queued[k] && target[k] <= known -> queued[k] = false; target[k] = 0
				:: else
				fi
			}
			leading = false
		}
	}
}

/* XLogFlush(), of a new record or, for the first backend, of a bad position */
active [BACKENDS] proctype Backend()
{
	byte	me = SELF;
	byte	record, known, upto, sleeps;
	bool	leading;

	atomic
	{
		if
		:: inserted++; record = inserted
		:: me == 0 -> record = PAST_END
		fi
	}

	/* FlushQueueEnter() */
	Load(known, FLUSHED);
	do
	:: atomic
	   {
		   if
#ifdef DONE_SUCCESSOR_RETURNS
		   :: record <= known -> break
#endif
		   :: sleeps == 0 && record <= known -> break
		   :: else
		   fi;
		   Load(known, FLUSHED)
	   }
	   atomic
	   {
		   if
#ifdef SLEEP_BEHIND_WRITER
		   :: !hasLeader && WALWriteLock -> target[me] = record; queued[me] = true
#endif
		   :: !hasLeader -> leader = me; leading = true; break
		   :: hasLeader && (record <= known || sleeps == MAX_SLEEPS) -> break
		   :: else -> target[me] = record; queued[me] = true; known = 0; Rest()
		   fi
	   }
	   atomic
	   {
#ifdef IMPATIENT
		   /* FlushQueueSleep(), whose time may be up at any moment */
		   if
		   :: queued[me] -> FullBarrier(); queued[me] = false; target[me] = 0; leader = me; leading = true; break
		   :: !queued[me]
		   fi;
#endif
		   !queued[me] -> FullBarrier();
		   sleeps++;
#ifdef TRUST_ANY_WAKE_UP
		   Load(known, FLUSHED);
		   goto check;
#endif
		   if
		   :: target[me] == 0 -> break
		   :: else -> target[me] = 0; Load(known, FLUSHED)
		   fi
	   }
	od;

	do
	:: atomic
	   {
		   sleeps = 0;
		   Load(known, FLUSHED);
		   if
		   :: record <= known -> break
		   :: else -> upto = inserted; known = 0
		   fi
	   }

	   /* LWLockAcquireOrWait() */
	   if
	   :: atomic { WALWriteLock -> upto = 0 }
		   atomic { !WALWriteLock -> ReadBarrier() }
	   :: atomic
		  {
			  !WALWriteLock -> WALWriteLock = true;
#ifndef NO_BARRIER_IN_LOCK
			  ReadBarrier();
#endif
			  Load(known, FLUSHED)
		  }
		  atomic
		  {
			  if
			  :: record > known && upto > known ->
				  assert(known == mem[FLUSHED]);
				  known = upto;
				  Put(FLUSHED, upto)
			  :: else
			  fi;
			  upto = 0
		  }
		  atomic { WALWriteLock = false; break }
	   fi
	od;

	Rest();
	if
#ifdef ERROR_BEFORE_LEAVING
	:: known < record
#endif
	:: leading -> Leave()
	:: !leading
	fi;

	/* Only a request past the end of WAL gets the error. */
check:
	atomic
	{
		assert((known < record) == (record == PAST_END));
		known = 0;
		record = 0
	}
}

/* XLogBackgroundFlush(), which never leads, and need never run */
active proctype WalWriter()
{
	byte	me = WRITER;

	if
	:: atomic { !WALWriteLock -> WALWriteLock = true }
		atomic
		{
			if
			:: mem[FLUSHED] < inserted -> Put(FLUSHED, mem[FLUSHED] + 1)
			:: skip
			fi
		}
		WALWriteLock = false
	:: skip
	fi
}
