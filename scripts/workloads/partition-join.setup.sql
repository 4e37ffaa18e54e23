DROP TABLE IF EXISTS compare_sales, compare_refunds;
CREATE TABLE compare_sales (id int PRIMARY KEY, amount int) PARTITION BY HASH (id);
CREATE TABLE compare_refunds (sale int PRIMARY KEY, amount int) PARTITION BY HASH (sale);
SELECT format('CREATE TABLE %s_%s PARTITION OF %1$s FOR VALUES WITH (MODULUS 8, REMAINDER %2$s)', name, part)
FROM unnest('{compare_sales, compare_refunds}'::text[]) name, generate_series(0, 7) part \gexec
INSERT INTO compare_sales SELECT n, n % 100 FROM generate_series(1, 150000 * :scale) n;
INSERT INTO compare_refunds SELECT n, n % 10 FROM generate_series(1, 150000 * :scale, 2) n;
