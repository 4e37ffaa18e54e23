-- Add a job and take the oldest, while a report holds an old snapshot.
--
-- clients: 8
-- protocol: prepared
-- writes: 1
-- beside: 1 of an old snapshot
INSERT INTO compare_queue (payload) VALUES ('job');
DELETE FROM compare_queue
WHERE id = (SELECT id FROM compare_queue ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED);
