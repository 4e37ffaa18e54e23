/*
 * wal-limit.c
 *	  How fast can this machine just checksum, copy and write WAL's bytes?
 *
 * Usage: wal-limit FILE RECORD_BYTES RING_BYTES
 *
 * One process does to 1 GB what a server cannot avoid doing, with no locks,
 * pages or SQL, and prints megabytes a second.  FILE is filled first, as a
 * recycled segment would be, and synced every 16 MB.
 */
#include "postgres_fe.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/logging.h"
#include "port/pg_crc32c.h"
#include "portability/instr_time.h"

#define MEGABYTE	(1024 * 1024)
#define SEGMENT		(16 * MEGABYTE)
#define TOTAL		(1024 * MEGABYTE)

static void
write_wal(int fd, const char *record, size_t record_size,
		  char *ring, size_t ring_size)
{
	size_t		batch = Min(ring_size, MEGABYTE);
	size_t		inserted = 0;
	size_t		written = 0;
	pg_crc32c	crc = 0;

	while (written < TOTAL)
	{
		size_t		done = inserted % record_size;
		size_t		length = Min(record_size - done, written + batch - inserted);

		if (done == 0)
			COMP_CRC32C(crc, record, record_size);
		memcpy(ring + inserted % ring_size, record + done, length);
		inserted += length;
		if (inserted < written + batch)
			continue;

		if (pwrite(fd, ring + written % ring_size, batch, written) != batch)
			pg_fatal("could not write: %m");
		written += batch;
		if (written % SEGMENT == 0 && fdatasync(fd) != 0)
			pg_fatal("could not sync: %m");
	}
}

int
main(int argc, char **argv)
{
	long		record_size = argc == 4 ? atol(argv[2]) : 0;
	long		ring_size = argc == 4 ? atol(argv[3]) : 0;
	char	   *record;
	char	   *ring;
	instr_time	start;
	instr_time	end;
	int			fd;

	pg_logging_init(argv[0]);
	if (record_size <= 0 || ring_size <= 0 || (ring_size & (ring_size - 1)) != 0)
		pg_fatal("give a new file, a record size, and a ring size that is a power of two");

	fd = open(argv[1], O_WRONLY | O_CREAT | O_EXCL, 0600);
	if (fd < 0 || unlink(argv[1]) != 0)
		pg_fatal("could not create \"%s\": %m", argv[1]);

	record = memset(pg_malloc(record_size), '0', record_size);
	ring = pg_malloc0(ring_size);

	write_wal(fd, record, record_size, ring, ring_size);
	INSTR_TIME_SET_CURRENT(start);
	write_wal(fd, record, record_size, ring, ring_size);
	INSTR_TIME_SET_CURRENT(end);
	INSTR_TIME_SUBTRACT(end, start);

	printf("%.0f\n", TOTAL / MEGABYTE / INSTR_TIME_GET_DOUBLE(end));
	return 0;
}
