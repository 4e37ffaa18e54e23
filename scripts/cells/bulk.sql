-- Load this many rows of 1.8 kB.
INSERT INTO loaded SELECT n, repeat('x', 1800) FROM generate_series(1, :rows) n;
