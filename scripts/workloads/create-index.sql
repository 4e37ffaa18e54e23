-- Build an index of about 50 MB, then drop it.
BEGIN;
CREATE INDEX ON compare_indexed (id) INCLUDE (payload);
ROLLBACK;
