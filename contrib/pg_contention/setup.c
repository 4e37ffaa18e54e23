/*-------------------------------------------------------------------------
 *
 * setup.c
 *	  Setting up shared memory and background workers.
 *
 * Portions Copyright (c) 2026, the pg-uncontended developers
 *
 * IDENTIFICATION
 *	  contrib/pg_contention/setup.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "setup.h"
#include "storage/shmem.h"

/* Only the first process to attach clears the memory. */
void *
attach_zeroed_shmem(const char *name, Size size)
{
	bool		found;
	void	   *memory = ShmemInitStruct(name, size, &found);

	if (!found)
		memset(memory, 0, size);
	return memory;
}

/* Our workers show in pg_stat_activity, and run on a standby too. */
BackgroundWorker
describe_worker(const char *name, const char *function, int restart_time)
{
	BackgroundWorker worker = {
		.bgw_library_name = "pg_contention",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = restart_time,
	};

	strlcpy(worker.bgw_name, name, BGW_MAXLEN);
	strlcpy(worker.bgw_type, name, BGW_MAXLEN);
	strlcpy(worker.bgw_function_name, function, BGW_MAXLEN);
	return worker;
}
