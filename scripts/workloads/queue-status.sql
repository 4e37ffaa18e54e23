-- Add a job and mark the oldest waiting one as done, while a transaction that
-- has written stays open.
--
-- clients: 8
-- protocol: prepared
-- writes: 1
-- beside: 1 of an open transaction that has written
INSERT INTO compare_tasks (payload) VALUES ('job');
UPDATE compare_tasks SET status = 'done'
WHERE id = (SELECT id FROM compare_tasks WHERE status = 'waiting'
            ORDER BY due LIMIT 1 FOR UPDATE SKIP LOCKED);
