-- Build an index of about 50 MB, then drop it.
--
-- clients: 1
-- protocol: prepared
-- writes: 1
BEGIN;
CREATE INDEX ON compare_indexed (id) INCLUDE (payload);
ROLLBACK;
