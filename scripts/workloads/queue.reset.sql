TRUNCATE compare_queue RESTART IDENTITY;
INSERT INTO compare_queue (payload) SELECT 'job' FROM generate_series(1, 101000);
VACUUM ANALYZE compare_queue;
