CREATE TABLE keys AS SELECT repeat(md5(n::text), 12) AS key FROM generate_series(1, 5000) n;
