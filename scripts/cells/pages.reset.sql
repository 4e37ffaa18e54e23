VACUUM pg_class;
