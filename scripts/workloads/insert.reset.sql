TRUNCATE compare_events;
