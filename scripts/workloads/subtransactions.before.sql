-- Only rows that are younger than the open transaction are looked up in
-- pg_subtrans, so they are written anew once it holds its savepoints.
TRUNCATE compare_fresh;
SET synchronous_commit = off;
DO $$
BEGIN
	FOR i IN 1 .. 20000 LOOP
		INSERT INTO compare_fresh SELECT generate_series(1, 10);
		COMMIT;
	END LOOP;
END $$;
