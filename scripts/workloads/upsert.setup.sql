DROP TABLE IF EXISTS compare_tallies;
CREATE TABLE compare_tallies (name text PRIMARY KEY, total bigint);
