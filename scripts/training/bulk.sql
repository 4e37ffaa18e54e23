-- Reports, loads and upkeep in the shop of setup.sql.
\o /dev/null
SELECT c.city, count(*), avg(o.amount), max(o.placed)
FROM orders o JOIN customers c ON c.id = o.customer JOIN products p ON p.id = o.product
WHERE p.price > 5 GROUP BY c.city ORDER BY 3 DESC;
SELECT bid, count(DISTINCT abalance), sum(abalance) FROM pgbench_accounts GROUP BY bid;
SELECT DISTINCT name, city FROM customers ORDER BY name DESC;
SELECT to_jsonb(o)::text::jsonb -> 'amount' FROM orders o LIMIT 5000;

SET work_mem = '256kB';
SELECT token, amount FROM orders ORDER BY amount, token;
SELECT count(*) FROM orders a JOIN orders b USING (token);
SET enable_hashjoin = off;
SELECT count(*) FROM orders a JOIN orders b USING (customer);
RESET ALL;

SELECT current_setting('data_directory') || '/orders.copy' AS file \gset
CREATE TABLE archive (LIKE orders);
COPY orders TO :'file';
COPY archive FROM :'file';
COPY orders TO :'file' (FORMAT csv);
COPY archive FROM :'file' (FORMAT csv);
CREATE INDEX ON archive (customer);
CREATE INDEX ON archive (state, token);
UPDATE archive SET state = 'closed' WHERE id % 3 = 0;
DELETE FROM archive WHERE customer < 1000;
CREATE TABLE documents AS
  SELECT city, string_agg(profile::text || name, ' ') AS body FROM customers GROUP BY city;
SELECT sum(length(upper(body))) FROM documents;

DO $$
BEGIN
  FOR i IN 1 .. 100 LOOP
    CREATE TEMP TABLE basket (id int PRIMARY KEY, note text);
    INSERT INTO basket VALUES (i, format('item %s', i));
    DROP TABLE basket;
    COMMIT;
  END LOOP;
END $$;
VACUUM ANALYZE;
DROP TABLE archive, documents;
CHECKPOINT;
