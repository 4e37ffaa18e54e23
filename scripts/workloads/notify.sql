-- Add a job to a queue and announce it, in one transaction.
--
-- clients: 32
-- protocol: prepared
-- writes: 1
-- flush_delay: 1
INSERT INTO compare_jobs (payload) VALUES ('job') RETURNING pg_notify('jobs', id::text);
