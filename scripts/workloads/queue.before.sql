-- These jobs were done after the report began, so it can still see them.
DELETE FROM compare_queue WHERE id <= 100000;
