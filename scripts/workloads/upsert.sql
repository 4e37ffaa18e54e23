-- Every client adds to the same counter, which the first of them creates.
--
-- clients: 128
-- protocol: prepared
-- writes: 1
-- wal_on_disk: 1
INSERT INTO compare_tallies AS t VALUES ('visits', 1)
ON CONFLICT (name) DO UPDATE SET total = t.total + 1;
