-- A bulk insert of 20,000 rows of 1.8 kB, just too short to be toasted.
INSERT INTO compare_wide SELECT n, repeat('x', 1800) FROM generate_series(1, 20000) n;
