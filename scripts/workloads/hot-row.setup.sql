DROP TABLE IF EXISTS compare_counter;
CREATE TABLE compare_counter (id int PRIMARY KEY, hits bigint);
INSERT INTO compare_counter VALUES (1, 0);
