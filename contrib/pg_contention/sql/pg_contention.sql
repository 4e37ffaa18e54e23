CREATE EXTENSION pg_contention;

-- A reset shows at once, and says when it was.
SELECT pg_contention_reset();
SELECT stats_reset > now() - interval '1 minute' AS recent, overflowed
FROM pg_contention_info;

SELECT pg_contention_bench_vxid(2, 100) > 0 AS vxid,
       pg_contention_bench_lwlocks(2, 100, 64) > 0 AS lwlocks;

SELECT pg_current_wal_insert_lsn() AS before \gset
SELECT pg_contention_bench_wal(2, 100, 10000) > 0 AS wal;
SELECT pg_current_wal_insert_lsn() - :'before' > 2 * 100 * 10000 AS written;

SELECT pg_contention_bench_vxid(0, 1);
SELECT pg_contention_bench_vxid(1, 0);
SELECT pg_contention_bench_vxid(1000, 1);
SELECT pg_contention_bench_lwlocks(1, 1, 8);
SELECT pg_contention_bench_lwlocks(1, 1, 65);
SELECT pg_contention_bench_wal(1, 1, -1);

CREATE ROLE regress_contention;
SET ROLE regress_contention;
SELECT FROM pg_contention_waits;
SELECT FROM pg_contention_waits();
SELECT FROM pg_contention_lwlocks();
SELECT FROM pg_contention_info();
SELECT FROM pg_contention_plans();
SELECT FROM pg_contention_snapshots;
RESET ROLE;

GRANT pg_read_all_stats TO regress_contention;
SET ROLE regress_contention;
SELECT count(*) FROM pg_contention_waits WHERE share NOT BETWEEN 0 AND 1;
SELECT count(*) FROM pg_contention_info;
SELECT pg_contention_reset();
SELECT pg_contention_bench_vxid(1, 1);
RESET ROLE;

DROP ROLE regress_contention;
