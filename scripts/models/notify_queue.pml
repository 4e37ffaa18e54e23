/*
 * The notification queue.  This imitates async.c, async_order.c,
 * async_filter.c.
 *
 * A notification that becomes visible after a LISTEN is delivered once, in
 * order, and not before it is durable.  No wake-up is lost.
 *
 * The model leaves out UNLISTEN, standbys, other databases, the queue's
 * pages, and a session that notifies itself.
 *
 * search THREE_NOTIFIERS
 * search SECOND_LISTEN
 * search FIRST_LISTEN
 * search TWO_LISTENERS
 * mutant NO_TURN in THREE_NOTIFIERS: assertion violated.*dying
 * mutant NO_WAKE_NEXT in THREE_NOTIFIERS: invalid end state
 * mutant NO_SECOND_SIGNAL in THREE_NOTIFIERS: assertion violated.*owed
 * mutant MOVE_OUT_OF_TURN in THREE_NOTIFIERS: assertion violated.*Needs
 * mutant MOVE_SIGNALED in THREE_NOTIFIERS: assertion violated.*Needs
 * mutant MOVE_READER in THREE_NOTIFIERS: assertion violated.*tail
 * mutant CATCH_UP_ALWAYS in THREE_NOTIFIERS: assertion violated.*Needs
 * mutant ABORT_UNLOCKS_EARLY in THREE_NOTIFIERS: assertion violated.*owed
 * mutant NO_SNAPSHOT in THREE_NOTIFIERS: assertion violated.*state
 * mutant IDLE_BEFORE_FILTER in SECOND_LISTEN: assertion violated
 * mutant TAIL_IGNORES_LINE in FIRST_LISTEN: assertion violated.*Needs
 */

/* Notifier i queues entry i.  Listener 0 starts out listening to channel A. */
#ifdef THREE_NOTIFIERS
#define NOTIFIERS	3
#else
#define NOTIFIERS	2
#endif
#ifdef TWO_LISTENERS
#define LISTENERS	2
#else
#define LISTENERS	1
#endif
#ifdef FIRST_LISTEN
#define IsOld(l)	false
#else
#define IsOld(l)	((l) == 0)
#endif
#ifdef SECOND_LISTEN
#define Listens(l)	true
#else
#define Listens(l)	!IsOld(l)
#endif

#define A			1
#define B			2

/* What a listener writes without the lock */
#define READING(l)	(2 * (l))
#define BUSY(l)		(2 * (l) + 1)
#define VARS		(2 * LISTENERS)

#define JUDGE		LISTENERS	/* whichever notifier holds NotifyQueueLock */
#define PROCS		(LISTENERS + 1)
#define Loads(p, v)	(p == JUDGE && queueLock)

bool	queueLock;				/* shown only where it spans several steps */
#include "memory.inc"

#define RUNNING		0
#define DURABLE		1			/* flushed, and committed in pg_xact */
#define VISIBLE		2
#define ABORTED		3

byte	head, tail, judged;
byte	channel[NOTIFIERS];
byte	state[NOTIFIERS];
bool	databaseLock;

byte	line;					/* a bit for each notifier */
bool	asleep[NOTIFIERS], latch[NOTIFIERS];

bool	registered[2], signaled[2];
byte	pos[2], wanted[2], filter[2];
byte	listening[2];			/* the channels whose LISTEN has committed */
byte	owed[2];				/* a bit for each entry that it must get */
byte	next[2];				/* the end of the last entry that it got */
bool	passesNeeds;

#define End			(i + 1)		/* of a notifier's entry */
#define Bit(i)		(1 << (i))
#define Before(i)	(Bit(i) - 1)
#define Min(a, b)	((a) < (b) -> (a) : (b))
#define Max(a, b)	((a) > (b) -> (a) : (b))
#define Front		(line & 1 -> 0 : (line & 2 -> 1 : (line & 4 -> 2 : NONE)))
#define Started		(registered[0] || !IsOld(0))
#define Ended(i)	(state[i] >= VISIBLE)
#define AllEnded(n)	((n < 1 || Ended(0)) && (n < 2 || Ended(1)) && (n < 3 || Ended(NOTIFIERS - 1)))

/* No position passes an entry that is running, or is owed to its listener. */
#define Move(l, to) \
	pos[l] = to; \
	passesNeeds = !AllEnded(pos[l]) || (owed[l] & Before(pos[l])); \
	assert(!passesNeeds); \
	assert(tail <= pos[l])

/* NotifyFilterJudge() */
inline Judge()
{
	if
	:: registered[l] && pos[l] < End ->
		Load(reading, READING(l));
		atomic
		{
			Load(busy, BUSY(l));
			busy = busy && !reading;
			if
#ifndef NO_SECOND_SIGNAL
			:: wanted[l] > End -> wake = wake | Bit(l)
#endif
			:: else
			fi;
#ifdef MOVE_OUT_OF_TURN
			inTurn = true;
#endif
#ifdef MOVE_READER
			reading = false;
#endif
			if
			:: filter[l] & channel[i] ->
				wanted[l] = Max(wanted[l], End);
				wake = wake | Bit(l)
			:: !(filter[l] & channel[i]) && busy ->
				wake = wake | (wanted[l] > pos[l] -> 0 : Bit(l));
				wanted[l] = Max(wanted[l], End)
			:: !(filter[l] & channel[i]) && !busy && !reading &&
#ifndef MOVE_SIGNALED
				wanted[l] <= pos[l] &&
#endif
				inTurn -> Move(l, End)
			:: else
			fi;
			reading = false;
			busy = false
		}
	:: else
	fi
}

active [LISTENERS] proctype Listener()
{
	byte	me = SELF;
	byte	at, stop;
	bool	toListen = Listens(me), inListen;

	atomic
	{
		registered[me] = IsOld(me);
		filter[me] = (IsOld(me) -> A : 0);
		listening[me] = filter[me]
	}
end:
	do
	/* ProcessIncomingNotify() */
	:: atomic { signaled[me] -> signaled[me] = false; Store(READING(me), true) }

	   /* asyncQueueReadAllNotifications() */
read:
	   atomic { !queueLock && Drained -> at = pos[me]; stop = head }
	   d_step
	   {
		   /* The snapshot decides all that follows. */
		   assert(tail <= at);
		   do
#ifdef NO_SNAPSHOT
		   :: at < stop && state[at] != RUNNING ->
#else
		   :: at < stop && Ended(at) ->
#endif
			   if
			   :: state[at] != ABORTED && (listening[me] & channel[at]) ->
				   assert(state[at] == VISIBLE);
				   assert(at >= next[me] && !(owed[me] & Before(at)));
				   next[me] = at + 1;
				   owed[me] = owed[me] & ~Bit(at)
			   :: else
			   fi;
			   at++
		   :: else -> break
		   od;
		   stop = 0
	   }
	   atomic
	   {
		   !queueLock -> Move(me, at);
		   at = 0;
		   if
		   :: inListen -> goto publish
		   :: else
		   fi
	   }

	   /* asyncQueueFinishReading() */
	   atomic
	   {
		   !queueLock && Drained ->
		   if
#ifdef CATCH_UP_ALWAYS
		   :: true -> Move(me, Max(pos[me], judged))
#endif
		   :: wanted[me] <= pos[me] -> Move(me, Max(pos[me], judged))
		   :: else
		   fi;
		   Put(READING(me), false)
	   }

	/* LISTEN to channel B */
	:: atomic { toListen -> toListen = false; Store(BUSY(me), true) }
	   atomic
	   {
		   /* Exec_ListenPreCommit() */
		   !queueLock && Drained ->
		   if
		   :: !registered[me] ->
			   Move(me, Max(tail, (registered[0] -> pos[0] : 0)));
			   registered[me] = true;
			   inListen = true;
			   goto read
		   :: else
		   fi
	   }
publish:
	   atomic { listening[me] = listening[me] | B; inListen = false }
#ifdef IDLE_BEFORE_FILTER
	   Store(BUSY(me), false);
#endif
	   atomic { !queueLock -> filter[me] = filter[me] | B }

	   /* AtCommandRead_Notify() */
	   Store(BUSY(me), false)
	od
}

active [NOTIFIERS] proctype Notifier()
{
	byte	me = JUDGE;
	byte	i = SELF - LISTENERS;
	byte	l, wake, successor = NONE;
	bool	doomed, dying, inTurn, reading, busy;

	/* PreCommit_Notify() */
	atomic
	{
		head == i && !databaseLock && !queueLock && Started ->
		databaseLock = true;
		line = line | Bit(i);
		head++;
		if
		:: channel[i] = A
		:: channel[i] = B
		fi
	}

	if
#ifdef ABORT_UNLOCKS_EARLY
	:: databaseLock = false;
		state[i] = ABORTED
#endif
	:: atomic { state[i] = ABORTED; channel[i] = 0 }
	:: databaseLock = false;	/* NotifyOrderUnlock() */
		atomic
		{
			state[i] = DURABLE;
			if
			:: doomed = Front != i	/* it will be terminated, or give up */
			:: skip
			fi
		}

#ifndef NO_TURN
		/* NotifyOrderAwaitTurn() */
		do
		:: atomic { !queueLock && Front == i -> asleep[i] = false; break }
		:: atomic { !queueLock && Front != i -> asleep[i] = true }
			if
			:: atomic { latch[i] -> latch[i] = false }
			:: atomic { doomed -> dying = true; break }
			fi
		od;
#endif

		/* ProcArrayEndTransaction() */
		atomic
		{
			assert(dying || AllEnded(i));
			dying = false;
			doomed = false;
			state[i] = VISIBLE;
			owed[0] = owed[0] | (listening[0] & channel[i] -> Bit(i) : 0);
			owed[1] = owed[1] | (listening[1] & channel[i] -> Bit(i) : 0)
		}
	fi;

	/* asyncQueueLeaveLine() */
	atomic
	{
		!queueLock ->
		inTurn = Front == i;
		line = line & ~Bit(i);
		asleep[i] = false;
		successor = (inTurn && line && asleep[Front] -> Front : NONE);
		queueLock = state[i] == VISIBLE;
		judged = (queueLock && inTurn -> End : judged)
	}
	if
	:: state[i] == VISIBLE ->
		do
		:: l < LISTENERS -> Judge(); l++
		:: atomic { else -> queueLock = false; l = 0; inTurn = false; ReadBarrier(); break }
		od
	:: atomic { else -> inTurn = false }
	fi;

	/* NotifyOrderWakeNext(), and an aborted transaction's locks */
	atomic
	{
		if
#ifndef NO_WAKE_NEXT
		:: successor != NONE -> latch[successor] = true
#endif
		:: else
		fi;
		successor = NONE;
		databaseLock = databaseLock && !(state[i] == ABORTED && head == End)
	}

	/* NotifyFilterSignal() */
	atomic
	{
		signaled[0] = signaled[0] || (wake & 1);
		signaled[1] = signaled[1] || (wake & 2);
		wake = 0
	}
}

/* asyncQueueAdvanceTail(), at any time, and the check when all is quiet */
active proctype Tail()
{
#ifdef TAIL_IGNORES_LINE
#define Oldest		head
#else
#define Oldest		Min(head, Front)
#endif
#define Held(l)		(registered[l] -> pos[l] : NONE)
#define NewTail		Min(Oldest, Min(Held(0), Held(1)))

	do
	:: d_step { !queueLock && tail != NewTail -> assert(tail < NewTail); tail = NewTail }
	:: timeout -> assert(!owed[0] && !owed[1]); break
	od
}
