DROP TABLE IF EXISTS compare_fresh, compare_held;
CREATE TABLE compare_fresh (n int) WITH (parallel_workers = 0);
CREATE TABLE compare_held ();
