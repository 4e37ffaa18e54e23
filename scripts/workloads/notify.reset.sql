TRUNCATE compare_jobs;
