DROP TABLE IF EXISTS compare_tasks;
CREATE TABLE compare_tasks (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  status text NOT NULL DEFAULT 'waiting',
  due timestamptz NOT NULL DEFAULT clock_timestamp(),
  payload text);
CREATE INDEX ON compare_tasks (due) WHERE status = 'waiting';
