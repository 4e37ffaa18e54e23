-- A query that cannot prune, on 200 partitions.
\set page random(1, 100)
SELECT sum(hits) FROM compare_visits WHERE page = :page;
