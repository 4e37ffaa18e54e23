-- Add a job to a queue and announce it, in one transaction.
INSERT INTO compare_jobs (payload) VALUES ('job') RETURNING pg_notify('jobs', id::text);
