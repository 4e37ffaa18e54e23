-- As much work as the setting bench.rows says, to slow one side on purpose.
SELECT count(*) FROM (SELECT generate_series(1, current_setting('bench.rows')::int));
