DROP TABLE IF EXISTS compare_copy;
CREATE TABLE compare_copy (id int, digest text, payload text);
SELECT current_setting('data_directory') || '/compare_copy.data' AS file \gset
COPY (SELECT n, md5(n::text), repeat('x', 160) FROM generate_series(1, 100000) n)
  TO :'file';
