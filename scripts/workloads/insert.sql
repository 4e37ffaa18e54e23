-- The least work that needs a flush.
INSERT INTO compare_events VALUES (:client_id, 'event');
