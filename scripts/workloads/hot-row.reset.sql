VACUUM compare_counter;
