DROP TABLE IF EXISTS compare_lines, compare_items;
CREATE TABLE compare_items AS
  SELECT n AS id, n % 100 AS price FROM generate_series(1, 100000) n;
CREATE TABLE compare_lines AS
  SELECT n / 500 AS basket, 1 + n * 7919 % 100000 AS item FROM generate_series(0, 99999) n;
ALTER TABLE compare_items ADD PRIMARY KEY (id);
CREATE INDEX ON compare_lines (basket);
