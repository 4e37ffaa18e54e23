-- The 100 nearest points, by a GiST index.
--
-- clients: 8
-- protocol: prepared
\set x random(0, 1000)
\set y random(0, 1000)
SELECT count(*) FROM (SELECT spot FROM compare_places ORDER BY spot <-> point(:x, :y) LIMIT 100) p;
