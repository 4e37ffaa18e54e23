CREATE TABLE loaded (id int, payload text);
