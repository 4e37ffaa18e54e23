DROP TABLE IF EXISTS compare_events;
CREATE TABLE compare_events (client int, payload text);
