TRUNCATE pgbench_history;
VACUUM pgbench_accounts, pgbench_branches, pgbench_tellers;
