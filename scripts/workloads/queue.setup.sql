DROP TABLE IF EXISTS compare_queue;
CREATE TABLE compare_queue (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, payload text);
