/*
 * Weakly ordered memory, for all the models.
 *
 * A store waits in its process's buffer, and reaches memory at any time and in
 * any order.  A load may return a value that has since been overwritten, but
 * none older than the process's last read barrier or last access to that
 * variable.  A process keeps one such value for each variable, which can be
 * any of them.  Atomic operations act on memory, and are no barrier.
 *
 * Before including this, define VARS, PROCS (at most 4) and Loads(p, v), which
 * says whether process p ever loads variable v.  Each process has its number
 * in "me".  Every variable starts as 0.
 */

#define NONE	255
#define SELF	(_pid - VARS)	/* counts the model's own processes from 0 */

byte	mem[VARS];
byte	buffered[PROCS * VARS] = NONE;
byte	stale[PROCS * VARS] = NONE;
byte	unsent[PROCS];			/* how many of its stores are buffered */
bool	resting[PROCS];

hidden byte nth;

#define Cell(p, v)	((p) * VARS + (v))
#define Drained		(unsent[me] == 0)

/* An atomic operation starts when this holds, and works on mem[v]. */
#define Settled(v)	(buffered[Cell(me, v)] == NONE)

#define Watches(p, v)	(p != me && Loads(p, v) && !resting[p])
#define Outdate(p, v) \
	if \
	:: Watches(p, v) -> stale[Cell(p, v)] = mem[v] \
	:: !Watches(p, v) || stale[Cell(p, v)] != NONE \
	fi

/* The write of an atomic operation.  Use it inside "atomic". */
inline Put(var, value)
{
	Outdate(0, var);
	Outdate(1, var);
#if PROCS > 2
	Outdate(2, var);
#endif
#if PROCS > 3
	Outdate(3, var);
#endif
	stale[Cell(me, var)] = NONE;
	mem[var] = value
}

/* The read of an atomic operation */
#define Fetch(to, v)	to = mem[v]; stale[Cell(me, v)] = NONE

#define Store(v, value) \
	atomic { Settled(v) -> buffered[Cell(me, v)] = value; unsent[me]++ }

#define Load(to, v) \
	atomic \
	{ \
		if \
		:: !Settled(v) -> to = buffered[Cell(me, v)] \
		:: Settled(v) && stale[Cell(me, v)] != NONE -> to = stale[Cell(me, v)] \
		:: Settled(v) -> assert(Loads(me, v) && !resting[me]); Fetch(to, v) \
		fi \
	}

#define Forget(rests) \
	d_step \
	{ \
		for (nth : 0 .. VARS - 1) { stale[Cell(me, nth)] = NONE }; \
		resting[me] = rests \
	}

#define ReadBarrier()	atomic { skip; Forget(false) }
#define WriteBarrier()	Drained
#define FullBarrier()	atomic { Drained -> Forget(false) }

/* Saves states.  Load() checks that a barrier comes before the next load. */
#define Rest()			atomic { skip; Forget(true) }

active [VARS] proctype Memory()
{
	byte	me;

end:
	do
	:: atomic
	   {
		   if
		   :: buffered[Cell(0, _pid)] != NONE -> me = 0
		   :: buffered[Cell(1, _pid)] != NONE -> me = 1
#if PROCS > 2
		   :: buffered[Cell(2, _pid)] != NONE -> me = 2
#endif
#if PROCS > 3
		   :: buffered[Cell(3, _pid)] != NONE -> me = 3
#endif
		   fi;
		   Put(_pid, buffered[Cell(me, _pid)]);
		   buffered[Cell(me, _pid)] = NONE;
		   unsent[me]--;
		   me = 0
	   }
	od
}
