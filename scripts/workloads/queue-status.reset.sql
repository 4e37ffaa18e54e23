TRUNCATE compare_tasks RESTART IDENTITY;
INSERT INTO compare_tasks (payload) SELECT 'job' FROM generate_series(1, 101000);
VACUUM ANALYZE compare_tasks;
