-- A query that cannot prune, on 200 partitions.
--
-- clients: 8
-- protocol: prepared
-- settings: max_locks_per_transaction=512
\set page random(1, 100)
SELECT sum(hits) FROM compare_visits WHERE page = :page;
