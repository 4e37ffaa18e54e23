/*
 * Moving the clock hand in batches.  docs/testing.md says what this covers and
 * maps its steps to the C.
 *
 * mutant WRAP_ONLY_AT_ZERO: assertion violated
 * mutant WRAP_BY_STORE: assertion violated
 */

#define BUFFERS		7
#define BATCH		2
#define BACKENDS	3
#define BATCHES		9

/* Only atomic operations touch the hand, so no load of it is stale. */
byte	hand;
byte	passes;
byte	taken;					/* batches, in all */
byte	wrapping;

/* ClockSweepTick(), when its batch has run out */
active [BACKENDS] proctype Backend()
{
	byte	victim, expected;

end:
	do
	:: atomic
	   {
		   /* As in stock, the hand must not go a whole lap during a wrap. */
		   taken < BATCHES && (wrapping == 0 || hand + BATCH < 2 * BUFFERS) ->
		   victim = hand;
		   hand = hand + BATCH;

		   /* The batches follow each other round the pool. */
		   assert(victim % BUFFERS == taken * BATCH % BUFFERS);
		   taken++;
		   if
		   :: victim + BATCH > BUFFERS &&
#ifdef WRAP_ONLY_AT_ZERO
			   victim % BUFFERS == 0
#else
			   (victim % BUFFERS == 0 || victim % BUFFERS + BATCH > BUFFERS)
#endif
			   -> expected = victim + BATCH; wrapping++
		   :: else
		   fi;
		   assert(wrapping > 0 || hand <= BUFFERS);
		   victim = 0
	   }
	   do
	   :: expected == 0 -> break
	   :: atomic
		  {
			  expected != 0 ->
			  if
#ifndef WRAP_BY_STORE
			  :: hand != expected -> expected = hand
#endif
			  :: else -> hand = expected % BUFFERS; passes++; expected = 0; wrapping--
			  fi;

			  /* What StrategySyncStart() computes */
			  assert(passes * BUFFERS + hand == taken * BATCH)
		  }
	   od
	od
}
