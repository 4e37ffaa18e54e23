-- Roots, logarithms and powers of exact numbers.
--
-- clients: 8
-- protocol: prepared
SELECT sum(sqrt(n) + ln(n) + power(n, 1.5)) FROM generate_series(1.000, 100.000) n;
