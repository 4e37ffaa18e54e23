/*
 * crc-rate.c
 *	  How long does CRC-32C take in one stream, and in three?
 *
 * Usage: crc-rate 1|3 BYTES
 *
 * Prints the nanoseconds for one input of that size.  A server uses neither
 * function where the processor has AVX-512, so a comparison of servers on such
 * a machine cannot tell them apart.
 */
#include "postgres_fe.h"

#include "common/logging.h"
#include "port/pg_crc32c_3way.h"
#include "portability/instr_time.h"

#define TOTAL		(512 * 1024 * 1024)

int
main(int argc, char **argv)
{
#ifdef USE_3WAY_CRC32C_WITH_RUNTIME_CHECK
	int			streams = argc == 3 ? atoi(argv[1]) : 0;
	int			size = argc == 3 ? atoi(argv[2]) : 0;
	pg_crc32c	crc = 0;
	char	   *input;
	int			count;
	instr_time	start;
	instr_time	end;

	pg_logging_init(argv[0]);
	if ((streams != 1 && streams != 3) || size <= 0 || size > TOTAL)
		pg_fatal("give 1 or 3 streams, and a size of 1 to %d bytes", TOTAL);

	input = memset(pg_malloc(size), '0', size);
	count = TOTAL / size;

	INSTR_TIME_SET_CURRENT(start);
	for (int i = 0; i < count; i++)
		crc = streams == 1 ? pg_comp_crc32c_sse42(crc, input, size) :
			pg_comp_crc32c_3way(crc, input, size);
	INSTR_TIME_SET_CURRENT(end);
	INSTR_TIME_SUBTRACT(end, start);

	printf("%.1f\n", (double) INSTR_TIME_GET_NANOSEC(end) / count);
#endif

	return 0;
}
