DROP TABLE IF EXISTS compare_jobs;
CREATE TABLE compare_jobs (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, payload text);
