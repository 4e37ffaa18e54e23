-- Count 200,000 fresh rows while another session holds 70 savepoints.
--
-- clients: 2
-- protocol: prepared
-- writes: 1
-- beside: 1 of 70 savepoints
SELECT count(*) FROM compare_fresh;
