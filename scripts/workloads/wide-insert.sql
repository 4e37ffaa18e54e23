-- A bulk insert of 20,000 rows of 1.8 kB, just too short to be toasted.
--
-- clients: 1
-- protocol: prepared
-- writes: 1
INSERT INTO compare_wide SELECT n, repeat('x', 1800) FROM generate_series(1, 20000) n;
