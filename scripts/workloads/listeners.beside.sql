LISTEN other_:client_id;
