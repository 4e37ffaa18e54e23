TRUNCATE loaded;
