-- One WAL record of 8192 bytes, and a commit.  The length is a literal so
-- that a prepared statement builds the message once.
SELECT pg_logical_emit_message(true, 'test', repeat('0', 8192));
