DROP TABLE IF EXISTS compare_postings, compare_ledgers;
CREATE TABLE compare_ledgers (id int PRIMARY KEY, balance bigint);
CREATE TABLE compare_postings (ledger int REFERENCES compare_ledgers, amount int);
INSERT INTO compare_ledgers VALUES (1, 0);
