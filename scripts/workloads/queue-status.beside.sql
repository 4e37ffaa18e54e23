BEGIN;
INSERT INTO compare_tasks (status) VALUES ('done');
