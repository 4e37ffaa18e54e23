-- Cheap statements of which no two are alike: each has one of three forms,
-- six of 64 columns, and a new alias.  The variables stand for parts of names,
-- so this needs the simple protocol.
--
-- clients: 8
-- protocol: simple
\set id random(1, 9990)
\set form random(1, 3)
\set alias random(1, 1000000000000000)
\set a random(1, 64)
\set b random(1, 64)
\set c random(1, 64)
\set d random(1, 64)
\set e random(1, 64)
\set f random(1, 64)
\if :form = 1
SELECT c:a AS x:alias, c:b, c:c, c:d, c:e, c:f FROM compare_facts WHERE id = :id;
\elif :form = 2
SELECT l.c:a AS x:alias, l.c:b, r.c:c, r.c:d, r.c:e
FROM compare_facts l JOIN compare_facts r ON r.id = l.c:f WHERE l.id = :id;
\else
SELECT c:a + c:b AS x:alias, c:c, c:d FROM compare_facts
WHERE id BETWEEN :id AND :id + 9 AND c:e > 0 ORDER BY c:f LIMIT 3;
\endif
