/*-------------------------------------------------------------------------
 *
 * flush-delay.c
 *	  Make each WAL flush take at least FLUSH_DELAY_US microseconds.
 *
 * This is loaded into a server with LD_PRELOAD.  PostgreSQL calls
 * fdatasync() for WAL alone, if wal_sync_method is fdatasync; data files get
 * fsync().  The real flush still happens, and counts towards the delay.
 *
 *-------------------------------------------------------------------------
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S 1000000000LL

static long long delay_ns;

__attribute__((constructor))
static void
read_delay(void)
{
	const char *setting = getenv("FLUSH_DELAY_US");

	if (setting != NULL)
		delay_ns = 1000 * atoll(setting);
}

int
fdatasync(int fd)
{
	struct timespec until;
	long long	ns;
	int			result;

	clock_gettime(CLOCK_MONOTONIC, &until);
	ns = until.tv_nsec + delay_ns;
	until.tv_sec += ns / NS_PER_S;
	until.tv_nsec = ns % NS_PER_S;

	result = (int) syscall(SYS_fdatasync, fd);

	/* A signal does not cut a real flush short.  This leaves errno alone. */
	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
	return result;
}
