/*
 * The array of recent transactions' parents.  This imitates xidparents.c.
 *
 * An answer agrees with pg_subtrans.
 *
 * The model leaves out wraparound, and a parent that is learned late.
 *
 * mutant NO_READ_BARRIER: assertion violated.*Parent
 * mutant NO_XID_CHECK: assertion violated.*Parent
 * mutant NO_WRITE_THROUGH: assertion violated.*Parent
 * mutant SET_ANY_ORPHAN: assertion violated.*Parent
 */

/* XIDs 1 and 2 share an entry, and are on pages under different bank locks. */
#define ENTRY		0
#define TOLD(xid)	(xid)		/* a reader can learn of this XID */
#define VARS		3

#define READER		2
#define PROCS		3
#define Loads(p, v)	(p == READER)
#include "memory.inc"

#define Entry(xid, parent)	10 * (xid) + (parent)

byte	subtransParent[3];		/* pg_subtrans */
byte	zeroed;

active [2] proctype Transaction()
{
	byte	me = SELF;
	byte	xid = me + 1;

	/* XidParentsClear(), in the order of the XIDs, and the lock's release */
	zeroed == xid - 1;
	Store(ENTRY, Entry(xid, 0));
	atomic { WriteBarrier(); zeroed++ }

	/* SubTransSetParent(), if it is a subtransaction */
	if
	:: subtransParent[xid] = 4 + xid;
		atomic
		{
			if
#if defined(SET_ANY_ORPHAN)
			:: mem[ENTRY] % 10 == 0 -> Put(ENTRY, mem[ENTRY] + subtransParent[xid])
#elif !defined(NO_WRITE_THROUGH)
			:: mem[ENTRY] == Entry(xid, 0) -> Put(ENTRY, Entry(xid, subtransParent[xid]))
#else
			:: false
#endif
			:: else
			fi
		}
	:: skip
	fi;
	Store(TOLD(xid), true)
}

/* XidParentsGet() */
active proctype Reader()
{
	byte	me = READER;
	byte	xid, entry;
	bool	told;

	do
	:: select (xid : 1 .. 2);
	   Load(told, TOLD(xid));
	   if
	   :: told ->
#ifndef NO_READ_BARRIER
		   ReadBarrier();
#endif
		   Load(entry, ENTRY);
#ifdef NO_XID_CHECK
		   assert(entry % 10 == subtransParent[xid])
#else
		   assert(entry / 10 != xid || entry % 10 == subtransParent[xid])
#endif
	   :: else
	   fi
	:: break
	od
}
