DROP TABLE IF EXISTS compare_orders;
CREATE TABLE compare_orders (id int, month int, customer int, PRIMARY KEY (id, month))
  PARTITION BY LIST (month);
CREATE INDEX ON compare_orders (customer);
SELECT format('CREATE TABLE compare_orders_%s PARTITION OF compare_orders FOR VALUES IN (%1$s)', month)
FROM generate_series(0, 23) month \gexec
INSERT INTO compare_orders SELECT n, n % 24, n / 24 FROM generate_series(0, 47999) n;
