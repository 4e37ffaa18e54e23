/*-------------------------------------------------------------------------
 *
 * power-cut.c
 *	  Record which WAL a power cut would lose, and delay or fail its syncs.
 *
 * This is loaded into a server with LD_PRELOAD.  For each WAL segment it keeps
 * a journal of the same name in the folder POWER_CUT_DIR.  An entry is two
 * 64-bit numbers, and then as many bytes as the second says:
 *
 *	offset, length, bytes	a write is about to replace these bytes
 *	position, 0				a sync has finished; it began when the journal had
 *							this size, so it covers the entries before there
 *
 * Undoing the writes that no sync covers leaves what the disk would hold.
 *
 * A sync takes POWER_CUT_DELAY_US longer, and fails while the folder holds a
 * file called "fail".
 *
 *-------------------------------------------------------------------------
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define SEGMENT_NAME_LENGTH 24

/* A journal that is wrong would make the test prove nothing. */
static void
require(bool condition)
{
	if (!condition)
	{
		perror("power-cut");
		abort();
	}
}

static void
in_folder(char *path, const char *name)
{
	snprintf(path, PATH_MAX, "%s/%s", getenv("POWER_CUT_DIR"), name);
}

/* If fd is a WAL segment, open its journal and give its path; else -1. */
static int
open_journal(int fd, char *segment)
{
	char		path[PATH_MAX];
	const char *name;
	int			journal;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	memset(segment, 0, PATH_MAX);
	require(readlink(path, segment, PATH_MAX - 1) > 0);

	name = strstr(segment, "/pg_wal/0");
	if (name == NULL || strlen(name += strlen("/pg_wal/")) != SEGMENT_NAME_LENGTH)
		return -1;

	in_folder(path, name);
	journal = open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
	require(journal >= 0);
	return journal;
}

static void
finish_entry(int journal, int64_t where, void *bytes, size_t length)
{
	int64_t		header[] = {where, length};
	struct iovec parts[] = {{header, sizeof(header)}, {bytes, length}};

	require(writev(journal, parts, 2) == (ssize_t) (sizeof(header) + length));
	close(journal);
}

ssize_t
pwrite(int fd, const void *bytes, size_t length, off_t offset)
{
	char		segment[PATH_MAX];
	int			journal = open_journal(fd, segment);

	if (journal >= 0)
	{
		int			reader = open(segment, O_RDONLY);
		void	   *old = malloc(length);

		require(pread(reader, old, length, offset) == (ssize_t) length);
		finish_entry(journal, offset, old, length);
		free(old);
		close(reader);
	}
	return syscall(SYS_pwrite64, fd, bytes, length, offset);
}

int
fdatasync(int fd)
{
	char		path[PATH_MAX];
	int			journal = open_journal(fd, path);
	off_t		covered;

	if (journal < 0)
		return (int) syscall(SYS_fdatasync, fd);

	covered = lseek(journal, 0, SEEK_END);
	usleep(atoi(getenv("POWER_CUT_DELAY_US")));

	in_folder(path, "fail");
	if (access(path, F_OK) == 0 || syscall(SYS_fdatasync, fd) != 0)
	{
		close(journal);
		errno = EIO;
		return -1;
	}
	finish_entry(journal, covered, NULL, 0);
	return 0;
}
