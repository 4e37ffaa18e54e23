-- Count 200,000 fresh rows while another session holds 70 savepoints.
SELECT count(*) FROM compare_fresh;
