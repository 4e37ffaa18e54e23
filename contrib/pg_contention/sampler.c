/*-------------------------------------------------------------------------
 *
 * sampler.c
 *	  Sampling wait events.
 *
 * A background worker looks at every process at short intervals.  It takes no
 * lock, so a sample can mix two moments of a process's life.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/sampler.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_database_d.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "planning.h"
#include "postmaster/interrupt.h"
#include "sampler.h"
#include "setup.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "waits.h"

#define WAIT_CLASS(event)	((event) & 0xFF000000)

static int	sample_interval = 10;
static bool include_idle = false;

pg_noreturn PGDLLEXPORT void pg_contention_sampler_main(Datum arg);

void
sampler_init(void)
{
	BackgroundWorker worker = describe_worker("pg_contention sampler",
											  "pg_contention_sampler_main", 1);

	DefineCustomIntVariable("pg_contention.sample_interval",
							"Time between samples of wait events.",
							"0 turns sampling off.",
							&sample_interval, 10, 0, 60000,
							PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomBoolVariable("pg_contention.include_idle",
							 "Also samples processes that have nothing to do.",
							 NULL,
							 &include_idle, false,
							 PGC_SIGHUP, 0, NULL, NULL, NULL);
	RegisterBackgroundWorker(&worker);
}

/* What pg_contention_waits leaves out by default */
static bool
is_plainly_idle(BackendState state, uint32 event)
{
	uint32		class = WAIT_CLASS(event);

	return class == PG_WAIT_ACTIVITY ||
		(class == PG_WAIT_CLIENT &&
		 state != STATE_RUNNING && state != STATE_FASTPATH);
}

/* Background processes have more ways to wait for work, or to pace it. */
static bool
is_idle(BackendType type, BackendState state, uint32 event)
{
	switch (event)
	{
		case WAIT_EVENT_BASE_BACKUP_THROTTLE:
		case WAIT_EVENT_CHECKPOINT_WRITE_DELAY:
		case WAIT_EVENT_RECOVERY_APPLY_DELAY:
		case WAIT_EVENT_RECOVERY_PAUSE:
		case WAIT_EVENT_RECOVERY_RETRIEVE_RETRY_INTERVAL:
		case WAIT_EVENT_VACUUM_DELAY:
		case WAIT_EVENT_WAL_RECEIVER_WAIT_START:
		case WAIT_EVENT_WAL_SENDER_WAIT_FOR_WAL:
			return true;
		default:
			return is_plainly_idle(state, event) ||
				(WAIT_CLASS(event) == PG_WAIT_EXTENSION &&
				 type == B_BG_WORKER && state != STATE_RUNNING);
	}
}

/*
 * Note what a process is waiting to lock, less the parts that differ for each
 * transaction or row, which would fill the table.
 */
static void
note_lock(volatile PGPROC *proc, WaitKey *key)
{
	LOCK	   *lock = proc->waitLock;
	LOCKTAG		tag;

	/*
	 * NOTIFY locks "database 0".  Our server has a wait that stands in for
	 * that lock, with the same event and no lock.  Any other wait for an
	 * object looks the same once it is granted, until the process gets a CPU.
	 * Its latch is set meanwhile, and is reset only after the event has gone.
	 */
	if (lock == NULL)
	{
		bool		woken;

		if (key->event != (PG_WAIT_LOCK | LOCKTAG_OBJECT))
			return;

		pg_read_barrier();
		woken = proc->procLatch.is_set;
		pg_read_barrier();
		if (woken || proc->wait_event_info != key->event)
			key->event = 0;
		else
		{
			key->has_object = true;
			key->classid = DatabaseRelationId;
		}
		return;
	}

	/* The entry is reused, but never unmapped, once the wait is over. */
	pg_read_barrier();
	tag = lock->tag;
	pg_read_barrier();
	if (proc->waitLock != lock ||
		key->event != (PG_WAIT_LOCK | tag.locktag_type))
		return;

	switch (tag.locktag_type)
	{
		case LOCKTAG_RELATION:
		case LOCKTAG_RELATION_EXTEND:
		case LOCKTAG_PAGE:
		case LOCKTAG_TUPLE:
			key->relation = tag.locktag_field2;
			break;
		case LOCKTAG_OBJECT:
		case LOCKTAG_USERLOCK:
		case LOCKTAG_ADVISORY:
			key->has_object = true;
			key->classid = tag.locktag_field2;
			key->objid = tag.locktag_field3;
			break;
		default:
			return;
	}
	key->database = tag.locktag_field1;
}

static void
sample_all(void)
{
	/* The array of statuses is not exported, but our own is in it. */
	volatile PgBackendStatus *statuses = MyBEEntry - MyProcNumber;

	for (ProcNumber n = 0; n < MaxBackends + NUM_AUXILIARY_PROCS; n++)
	{
		volatile PGPROC *proc = GetPGProcByNumber(n);

		/* A worker that connects to no database has no status. */
		bool		has_status = statuses[n].st_procpid == proc->pid;
		BackendState state = has_status ? statuses[n].st_state : STATE_UNDEFINED;
		WaitKey		key = {.event = proc->wait_event_info};

		if (proc->pid == 0 || n == MyProcNumber ||
			(!include_idle && is_plainly_idle(state, key.event)))
			continue;

		key.query_id = state == STATE_RUNNING ? statuses[n].st_query_id : 0;
		key.backend_type = has_status ? statuses[n].st_backendType :
			proc->isRegularBackend ? B_BACKEND : B_BG_WORKER;
		key.idle = is_idle(key.backend_type, state, key.event);
		if (WAIT_CLASS(key.event) == PG_WAIT_LOCK)
			note_lock(proc, &key);
		waits_count(&key);
		if (key.event == 0 && process_is_planning(n, proc->pid))
			waits_count_planning();
	}
	waits_end_round();
}

void
pg_contention_sampler_main(Datum arg)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);

	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}

		waits_clear_if_asked();
		if (sample_interval > 0)
			sample_all();

		(void) WaitLatch(MyLatch,
						 WL_LATCH_SET | WL_EXIT_ON_PM_DEATH |
						 (sample_interval > 0 ? WL_TIMEOUT : 0),
						 sample_interval, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
	}
}
