-- One WAL record of 1048576 bytes, and a commit.  A prepared statement builds
-- the message once.  It does so by the kilobyte, since repeat() is slow with
-- single bytes and many clients would spend the run there.
--
-- clients: 4
-- protocol: prepared
-- writes: 1
-- selection_sweep: wal_buffers=128kB,16MB
SELECT pg_logical_emit_message(true, 'test', repeat(repeat('0', 1024), 1024));
