TRUNCATE compare_wide;
