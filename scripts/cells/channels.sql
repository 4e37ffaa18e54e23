-- Listen on 10,000 channels and stop again, in a transaction for each step.
DO $$
DECLARE
  command text;
BEGIN
  FOREACH command IN ARRAY ARRAY['LISTEN', 'UNLISTEN'] LOOP
    FOR n IN 1 .. 10000 LOOP
      EXECUTE format('%s channel_%s', command, n);
      COMMIT;
    END LOOP;
  END LOOP;
END $$;
