DROP TABLE IF EXISTS compare_places;
CREATE TABLE compare_places AS
  SELECT point(n * 7919 % 1009, n * 6007 % 997) AS spot FROM generate_series(1, 100000) n;
CREATE INDEX ON compare_places USING gist (spot);
