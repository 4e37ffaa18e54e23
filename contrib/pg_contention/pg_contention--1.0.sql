/* contrib/pg_contention/pg_contention--1.0.sql */

-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION pg_contention" to load this file. \quit

CREATE FUNCTION pg_contention_waits(
    OUT wait_event_type text, OUT wait_event text, OUT query_id int8,
    OUT samples int8)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE VIEW pg_contention_waits AS
    SELECT *, samples / sum(samples) OVER ()::float8 AS share
    FROM pg_contention_waits();

CREATE FUNCTION pg_contention_lwlocks(
    OUT tranche text, OUT shared int8, OUT exclusive int8, OUT blocks int8,
    OUT spins int8, OUT wait_ms float8)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE VIEW pg_contention_lwlocks AS SELECT * FROM pg_contention_lwlocks();

CREATE FUNCTION pg_contention_info(
    OUT stats_reset timestamptz, OUT rounds int8, OUT overflowed int8)
RETURNS record
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE VIEW pg_contention_info AS SELECT * FROM pg_contention_info();

REVOKE ALL ON FUNCTION
    pg_contention_waits(), pg_contention_lwlocks(), pg_contention_info()
    FROM PUBLIC;
GRANT EXECUTE ON FUNCTION
    pg_contention_waits(), pg_contention_lwlocks(), pg_contention_info()
    TO pg_read_all_stats;
GRANT SELECT ON pg_contention_waits, pg_contention_lwlocks, pg_contention_info
    TO pg_read_all_stats;

-- The rest check for a superuser themselves.

CREATE FUNCTION pg_contention_reset()
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C;

-- These return nanoseconds for one loop in one worker.

CREATE FUNCTION pg_contention_bench_vxid(workers int, loops int8)
RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION pg_contention_bench_lwlocks(workers int, loops int8, stride int)
RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION pg_contention_bench_wal(workers int, loops int8, bytes int)
RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
