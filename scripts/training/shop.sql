-- One visit to the shop of setup.sql, for pgbench.
\set who random(1, 5000)
\set what random(1, 1000)
\set day random(0, 79)
SELECT id, name, joined, profile ->> 'level' FROM customers WHERE name = 'customer ' || :who::int;
SELECT o.id, o.token, p.title, o.amount, o.placed FROM orders o JOIN products p ON p.id = o.product
  WHERE o.customer = :who ORDER BY o.placed DESC LIMIT 10;
SELECT c.city, count(*), sum(o.amount) FROM customers c LEFT JOIN orders o ON o.customer = c.id
  WHERE c.id BETWEEN :who AND :who + 5 GROUP BY c.city ORDER BY 2;
SELECT json_agg(p) FROM products p WHERE id IN (:what, 1, 2) AND title NOT LIKE '%zz%'
  AND EXISTS (SELECT FROM orders WHERE customer = :who);
SELECT kind, count(*) FROM events WHERE customer = :who AND day >= :day GROUP BY kind;
INSERT INTO visits VALUES (:who, 1) ON CONFLICT (customer) DO UPDATE SET seen = visits.seen + 1;
UPDATE customers SET profile = profile || jsonb_build_object('last', :what::int)
  WHERE id = :who AND profile @> '{"tags": ["tag"]}';
BEGIN;
SELECT place_order(:who, :what) AS placed \gset
SAVEPOINT paying;
UPDATE orders SET state = CASE WHEN amount > 50 THEN 'held' ELSE 'paid' END WHERE id = :placed;
RELEASE paying;
SELECT pg_notify('orders', :placed::text);
COMMIT;
DELETE FROM events WHERE customer = :who AND day = :day;
