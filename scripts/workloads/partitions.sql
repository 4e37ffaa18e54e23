-- A query that cannot prune: 24 partitions, with two indexes each.
--
-- clients: 8
-- protocol: prepared
\set customer random(0, 1999)
SELECT max(id) FROM (SELECT id FROM compare_orders WHERE customer = :customer OFFSET 0) o;
