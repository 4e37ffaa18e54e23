TRUNCATE compare_copy;
