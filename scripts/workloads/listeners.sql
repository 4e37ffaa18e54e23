-- A notification that none of the sessions listening beside it wants.
--
-- clients: 2
-- protocol: prepared
-- writes: 1
-- beside: 200 of listeners
NOTIFY jobs;
