/*-------------------------------------------------------------------------
 *
 * hold-time.c
 *	  Let a test say when a server's flushes end and when its timeouts come.
 *
 * This is loaded into a server with LD_PRELOAD.  The test works it through
 * files in the folder HOLD_TIME_DIR:
 *
 * flush		A WAL flush lasts for as long as the test has this file locked.
 *				Nothing is really flushed.
 * clock		An int64, the seconds by which the time of day is ahead.  No long
 *				timer is ever set; the test sends SIGALRM when it moves the clock.
 *				No signal ends a timed wait for a semaphore, so each is cut short.
 * PID.SIGNAL	That process gets SIGINT or SIGALRM as it makes its next commit
 *				record, which is the first moment when it cannot roll back.
 *
 *-------------------------------------------------------------------------
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S 1000000000L

/* The server's.  The programs that start it have none. */
extern volatile uint32_t CritSectionCount __attribute__((weak));

static const char *dir;
static const volatile int64_t *seconds_ahead;

static int
open_control(const char *name)
{
	char		path[PATH_MAX];
	int			fd;

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	fd = open(path, O_RDONLY);
	if (fd < 0)
	{
		perror(path);
		abort();
	}
	return fd;
}

__attribute__((constructor))
static void
map_clock(void)
{
	int			fd;

	/* The server writes its processes' titles over the environment. */
	dir = strdup(getenv("HOLD_TIME_DIR"));
	fd = open_control("clock");
	seconds_ahead = mmap(NULL, sizeof(int64_t), PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
}

int
fdatasync(int fd)
{
	int			gate = open_control("flush");

	while (flock(gate, LOCK_SH) != 0 && errno == EINTR)
		;
	return close(gate);
}

static void
raise_if_asked(int signo)
{
	char		path[PATH_MAX];
	int			saved_errno = errno;

	snprintf(path, sizeof(path), "%s/%d.%d", dir, (int) getpid(), signo);
	if (unlink(path) == 0)
		raise(signo);
	errno = saved_errno;
}

int
gettimeofday(struct timeval *restrict tv, void *restrict tz)
{
	struct timespec now;

	/* A commit record's time is read inside its critical section. */
	if (&CritSectionCount != NULL && CritSectionCount > 0)
	{
		raise_if_asked(SIGINT);
		raise_if_asked(SIGALRM);
	}

	clock_gettime(CLOCK_REALTIME, &now);
	tv->tv_sec = now.tv_sec + (seconds_ahead ? *seconds_ahead : 0);
	tv->tv_usec = now.tv_nsec / 1000;
	return 0;
}

int
setitimer(__itimer_which_t which, const struct itimerval *restrict value,
		  struct itimerval *restrict old)
{
	if (value->it_value.tv_sec > 0)
		return 0;
	return (int) syscall(SYS_setitimer, which, value, old);
}

int
sem_timedwait(sem_t *restrict sem, const struct timespec *restrict deadline)
{
	struct timespec soon;

	clock_gettime(CLOCK_MONOTONIC, &soon);
	soon.tv_nsec += NS_PER_S / 10;
	soon.tv_sec += soon.tv_nsec / NS_PER_S;
	soon.tv_nsec %= NS_PER_S;
	return sem_clockwait(sem, CLOCK_MONOTONIC, &soon);
}
