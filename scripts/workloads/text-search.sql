-- Parse and rank 100 short documents, and match a regular expression in each.
--
-- clients: 8
-- protocol: prepared
SELECT sum(ts_rank(to_tsvector('english', body), to_tsquery('english', 'wait & lock'))),
       sum(regexp_count(body, '[a-z]+ing\M'))
FROM (SELECT 'Sessions were waiting for ' || n || ' locks while others kept running' AS body
      FROM generate_series(1, 100) n) documents;
