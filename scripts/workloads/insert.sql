-- The least work that needs a flush.
--
-- clients: 256
-- protocol: prepared
-- writes: 1
-- flush_delay: 1
INSERT INTO compare_events VALUES (:client_id, 'event');
