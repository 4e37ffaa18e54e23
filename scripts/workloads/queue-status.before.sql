-- These jobs were done after the open transaction wrote, so their entries stay
-- in the index of waiting jobs.
UPDATE compare_tasks SET status = 'done' WHERE id <= 100000;
