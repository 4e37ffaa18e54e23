DROP TABLE IF EXISTS compare_wide;
CREATE TABLE compare_wide (id int, payload text);
