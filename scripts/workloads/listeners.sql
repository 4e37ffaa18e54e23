-- A notification that none of the sessions listening beside it wants.
NOTIFY jobs;
