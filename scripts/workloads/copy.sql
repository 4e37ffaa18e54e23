-- Load 100,000 rows of about 200 bytes.  pgbench cannot send COPY data, so
-- the server reads a file that the set-up wrote in its data directory.
--
-- clients: 1
-- protocol: prepared
-- writes: 1
COPY compare_copy FROM 'compare_copy.data';
