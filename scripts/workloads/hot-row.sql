-- Every client updates the same row.
--
-- clients: 128
-- protocol: prepared
-- writes: 1
-- wal_on_disk: 1
UPDATE compare_counter SET hits = hits + 1 WHERE id = 1;
