-- Window functions over 2,000 rows.
--
-- clients: 8
-- protocol: prepared
SELECT sum(place), sum(moving) FROM (
  SELECT rank() OVER (PARTITION BY n % 10 ORDER BY n % 97) AS place,
         sum(n) OVER (ORDER BY n ROWS 5 PRECEDING) AS moving
  FROM generate_series(1, 2000) n) w;
