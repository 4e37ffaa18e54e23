DROP TABLE IF EXISTS compare_visits;
CREATE TABLE compare_visits (page int, day int, hits int, PRIMARY KEY (page, day))
  PARTITION BY LIST (day);
SELECT format('CREATE TABLE compare_visits_%s PARTITION OF compare_visits FOR VALUES IN (%1$s)', day)
FROM generate_series(1, 200) day \gexec
INSERT INTO compare_visits SELECT page, day, 1
FROM generate_series(1, 100) page, generate_series(1, 200) day;
