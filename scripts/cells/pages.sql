-- A new index is logged as images of its pages, here 2MB of them.
BEGIN;
CREATE INDEX keys_:client_id ON keys (key);
ROLLBACK;
