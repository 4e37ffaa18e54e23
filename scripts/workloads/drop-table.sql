-- A table with a short life.  Dropping it searches all of shared_buffers.
--
-- clients: 1
-- protocol: simple
-- writes: 1
-- settings: shared_buffers=8GB
BEGIN;
CREATE TABLE compare_brief_:client_id (n int);
INSERT INTO compare_brief_:client_id VALUES (1);
COMMIT;
DROP TABLE compare_brief_:client_id;
