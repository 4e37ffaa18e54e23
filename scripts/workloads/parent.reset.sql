TRUNCATE compare_postings;
VACUUM compare_ledgers;
