VACUUM compare_tallies;
