/*
 * Pinning a buffer that a hint led to.  This imitates PinHintedBuffer.
 *
 * Readers get only the page that they asked for, while its buffer is
 * evicted.
 *
 * The model leaves out usage counts and cleanup locks.
 *
 * mutant PIN_INVALID: assertion violated
 * mutant PIN_LOCKED: assertion violated
 * mutant NO_SECOND_COMPARE: assertion violated.*page
 * mutant NO_READ_BARRIER: assertion violated.*page
 */

#define STATE		0
#define TAG			1			/* 0 for none */
#define PAGE		2			/* whose contents the buffer has */
#define VARS		3

#define EVICTOR		2
#define PROCS		3
#define Loads(p, v)	(p != EVICTOR)
#include "memory.inc"

#define LOCKED		1
#define VALID		2
#define PIN			4
#define Pins(state)	((state) / PIN)

#define Change(by) \
	atomic { Drained && !(mem[STATE] & LOCKED) -> Put(STATE, mem[STATE] + (by)) }
#define LockBufHdr()	atomic { Change(LOCKED); state = mem[STATE] - LOCKED }
#define UnlockBufHdr()	atomic { WriteBarrier(); Store(STATE, state); state = 0 }

/* BufferAlloc(), for a page of its own.  Any hint may lead here at any time. */
active [2] proctype Reader()
{
	byte	me = SELF;
	byte	seen, page;

#define Wanted	(me + 1)
#ifdef PIN_INVALID
#define MayPin(state)	true
#else
#define MayPin(state)	((state) & VALID)
#endif

	/* BufHintLookup() */
	Load(seen, TAG);
	if
	:: seen == Wanted ->
		/* PinHintedBuffer().  A stale state only makes it give up or retry. */
		atomic
		{
#ifndef PIN_LOCKED
			!(mem[STATE] & LOCKED) ->
#endif
			if
			:: MayPin(mem[STATE]) -> Put(STATE, mem[STATE] + PIN)
			:: true -> goto done
			fi
		}
#ifndef NO_READ_BARRIER
		ReadBarrier();
#endif
#ifndef NO_SECOND_COMPARE
		Load(seen, TAG);
#endif
		if
		:: atomic { seen == Wanted -> Load(page, PAGE); assert(page == Wanted); page = 0 }
		:: else
		fi;
		atomic
		{
			!(mem[STATE] & LOCKED) -> assert(Pins(mem[STATE]) > 0);
			Put(STATE, mem[STATE] - PIN)
		}
	:: else
	fi;
done:
	atomic { seen = 0; Rest() }
}

/* Gives the buffer to page 1, and then to page 2. */
active proctype Evictor()
{
	byte	me = EVICTOR;
	byte	state, round;

	for (round : 0 .. 1)
	{
		/* GetVictimBuffer() and InvalidateVictimBuffer() */
		do
		:: Change(PIN);
		   LockBufHdr();
		   if
		   :: Pins(state) == 1 -> break
		   :: else -> UnlockBufHdr(); Change(-PIN)
		   fi
		od;
		Store(TAG, 0);
		state = PIN;
		UnlockBufHdr();

		/* BufferAlloc() counts on having the only pin. */
		LockBufHdr();
		assert(Pins(state) == 1);
		Store(TAG, round % 2 + 1);
		UnlockBufHdr();

		/* The read, and TerminateBufferIO() */
		Store(PAGE, round % 2 + 1);
		LockBufHdr();
		state = state + VALID;
		UnlockBufHdr();
		Change(-PIN)
	}
}
