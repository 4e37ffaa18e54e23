-- Every client updates the same row.
UPDATE compare_counter SET hits = hits + 1 WHERE id = 1;
