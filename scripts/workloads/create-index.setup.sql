DROP TABLE IF EXISTS compare_indexed;
CREATE TABLE compare_indexed AS
  SELECT n AS id, repeat('x', 200) AS payload FROM generate_series(1, 200000) n;
VACUUM (FREEZE, ANALYZE) compare_indexed;
