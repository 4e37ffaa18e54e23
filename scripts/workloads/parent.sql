-- Insert a row and update the row that its foreign key refers to.  The check
-- of that key makes every client a locker of the row that they all update.
--
-- clients: 64
-- protocol: prepared
-- writes: 1
-- wal_on_disk: 1
BEGIN;
INSERT INTO compare_postings VALUES (1, 10);
UPDATE compare_ledgers SET balance = balance + 10 WHERE id = 1;
COMMIT;
