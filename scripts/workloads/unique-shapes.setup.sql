DROP TABLE IF EXISTS compare_facts;
SELECT format('CREATE TABLE compare_facts AS SELECT id, %s FROM generate_series(1, 10000) id',
              string_agg(format('1 + id * %s %% 10000 AS c%1$s', n), ', '))
FROM generate_series(1, 64) n \gexec
ALTER TABLE compare_facts ADD PRIMARY KEY (id);
