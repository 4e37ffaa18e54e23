/* contrib/pg_contention/pg_contention--1.0--1.1.sql */

-- complain if script is sourced in psql, rather than via ALTER EXTENSION
\echo Use "ALTER EXTENSION pg_contention UPDATE TO '1.1'" to load this file. \quit

CREATE FUNCTION pg_contention_details(
    OUT wait_event_type text, OUT wait_event text, OUT query_id int8,
    OUT samples int8, OUT backend_type text, OUT idle bool,
    OUT database oid, OUT relation oid, OUT classid oid, OUT objid oid)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE VIEW pg_contention_details AS
    SELECT wait_event_type, wait_event, query_id, backend_type, idle,
        CASE
            WHEN wait_event = 'object' AND classid = 'pg_database'::regclass AND objid = 0
                THEN 'NOTIFY'
            WHEN database NOT IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
                THEN format('%s of database %s',
                    coalesce('relation ' || relation, format('object %s/%s', classid, objid)), database)
            WHEN relation IS NOT NULL THEN relation::regclass::text
            WHEN wait_event = 'object' THEN classid::regclass || ' ' || objid
            ELSE 'key ' || (classid::int8 << 32 | objid::int8)
        END AS locked,
        database, relation, classid, objid,
        samples, samples / sum(samples) OVER ()::float8 AS share
    FROM pg_contention_details();

-- A wait gets the first rule whose pattern matches all of "type:event".
-- pgbench-compare reads the rules from this file.
CREATE VIEW pg_contention_advice AS
    WITH rules (place, pattern, waits_for, patch, setting, advice) AS (VALUES
        (1, 'Lock:object',
         'NOTIFY''s lock, which lets one notifying commit flush at a time',
         'commit/notify-unlock', NULL,
         'Ours lets such commits share a flush.'),
        (2, 'LWLock:Notify[A-Za-z]+',
         'the queue of notifications, which every listener reads after each NOTIFY',
         'commit/notify-filter', NULL,
         'Ours wakes only the listeners that may care.'),
        (3, 'Lock:(transactionid|tuple)',
         'a row that another transaction has changed',
         'commit/row-queue', NULL,
         'Ours helps if many sessions want the same row, and not if one holds it for long.'),
        (4, 'LWLock:WALWrite|IO:Wal(Sync|Write)',
         'the WAL to reach the disk',
         'commit/flush-queue', 'synchronous_commit',
         'Ours gains a little with hundreds of sessions. A faster disk gains more, and so does turning the setting off where the last commits may be lost.'),
        (5, 'LWLock:WAL(BufMapping|Insert)|IPC:WalBufferInit',
         'room in the WAL buffers',
         'wal/lock-free-buffers', 'wal_buffers',
         'Raise the setting. Ours helps with very large records.'),
        (6, 'LWLock:BufferMapping',
         'the table that finds a page in shared buffers',
         'reads/buffer-hints', 'shared_buffers',
         'Ours finds most pages without a lock. If they are not in the buffers, raise the setting.'),
        (7, 'LWLock:LockManager',
         'the lock table, as when a query has many partitions or indexes',
         'reads/fast-path-slots', 'max_locks_per_transaction',
         'Ours keeps such locks out of the table, and so does raising the setting.'),
        (8, 'LWLock:Subtrans[A-Za-z]+',
         'pg_subtrans, because some transaction has more than 64 savepoints',
         'reads/subtransaction-cache', 'subtransaction_buffers',
         'Ours reads it without a lock. Raising the setting saves only reads from disk.'),
        (9, 'LWLock:ProcArray',
         'the list of running transactions',
         'reads/snapshot-reuse', NULL,
         'Ours helps only while little commits. Otherwise use fewer connections.'),
        (10, 'IO:(DataFileRead|AioIoCompletion)',
         'pages that are not in shared buffers',
         NULL, 'shared_buffers',
         'None of our patches would help. Raise the setting, or read fewer pages.'),
        (11, 'IPC:SyncRep',
         'a synchronous standby',
         NULL, 'synchronous_commit',
         'None of our patches would help. The setting says how much a commit waits for.'),
        (12, 'Lock:.*',
         'a lock that another session holds',
         NULL, NULL,
         'None of our patches would help. Find the holder with pg_blocking_pids().'),
        (13, '.*',
         'something that we have no advice for',
         NULL, NULL,
         'None of our patches would help.')
    ), busy AS (
        SELECT wait_event_type || ':' || wait_event
                || CASE WHEN wait_event = 'object' AND locked IS DISTINCT FROM 'NOTIFY'
                    THEN ' (not NOTIFY)' ELSE '' END AS event,
            sum(samples) AS samples, sum(samples) / sum(sum(samples)) OVER () AS share
        FROM pg_contention_details WHERE NOT idle GROUP BY 1
    )
    SELECT waits_for, sum(share)::float8 AS share, patch, setting, advice,
        string_agg(event, ', ' ORDER BY samples DESC) AS wait_events,
        sum(samples)::int8 AS samples
    FROM busy, LATERAL (
        SELECT * FROM rules WHERE event ~ ('^(' || pattern || ')$') ORDER BY place LIMIT 1) rule
    GROUP BY waits_for, patch, setting, advice
    ORDER BY share DESC;

REVOKE ALL ON FUNCTION pg_contention_details() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION pg_contention_details() TO pg_read_all_stats;
GRANT SELECT ON pg_contention_details, pg_contention_advice TO pg_read_all_stats;
