-- Join twenty rows of two tables that have eight partitions each.
--
-- clients: 8
-- protocol: prepared
\set first random(1, 150000 * :scale - 20)
SELECT sum(s.amount - r.amount)
FROM compare_sales s, LATERAL (SELECT amount FROM compare_refunds WHERE sale = s.id OFFSET 0) r
WHERE s.id BETWEEN :first AND :first + 19;
