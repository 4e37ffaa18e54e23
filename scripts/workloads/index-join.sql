-- Look up 500 rows by index in a nested loop.  OFFSET keeps the planner from
-- joining them in another way.
--
-- clients: 8
-- protocol: prepared
\set basket random(0, 199)
SELECT sum(price)
FROM compare_lines, LATERAL (SELECT price FROM compare_items WHERE id = item OFFSET 0) i
WHERE basket = :basket;
