-- A small shop, for the training of a profile-guided build.
SELECT setseed(0);
CREATE TABLE customers (
  id serial PRIMARY KEY, name text NOT NULL UNIQUE, city varchar(40),
  joined timestamptz DEFAULT now(), profile jsonb);
CREATE TABLE products (
  id int PRIMARY KEY, title text, price numeric(10, 2) CHECK (price > 0), stock int);
CREATE TABLE orders (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, token uuid DEFAULT gen_random_uuid(),
  customer int REFERENCES customers, product int REFERENCES products,
  amount numeric, state text DEFAULT 'new', placed timestamptz DEFAULT now());
CREATE INDEX ON orders (customer, placed);
CREATE TABLE visits (customer int PRIMARY KEY, seen int);
CREATE TABLE events (day int, customer int, kind text) PARTITION BY RANGE (day);
SELECT format('CREATE TABLE events_%s PARTITION OF events FOR VALUES FROM (%1$s) TO (%s)', day, day + 10)
FROM generate_series(0, 70, 10) day \gexec
CREATE INDEX ON events (customer);

INSERT INTO customers (name, city, profile)
SELECT 'customer ' || n, 'city ' || n % 50,
       jsonb_build_object('level', n % 5, 'tags', jsonb_build_array(n % 7, 'tag'))
FROM generate_series(1, 5000) n;
INSERT INTO products SELECT n, md5(n::text), 1 + n % 90, 1000000 FROM generate_series(1, 1000) n;
INSERT INTO orders (customer, product, amount)
SELECT random(1, 5000), random(1, 1000), random(1.00, 99.00) FROM generate_series(1, 20000);
INSERT INTO events SELECT n % 80, random(1, 5000), 'view' FROM generate_series(1, 30000) n;

CREATE FUNCTION place_order(who int, what int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  item products;
  placed bigint;
BEGIN
  SELECT * INTO STRICT item FROM products WHERE id = what FOR NO KEY UPDATE;
  IF item.stock < 1 THEN
    RAISE 'product % is sold out', what;
  END IF;
  UPDATE products SET stock = stock - 1 WHERE id = what;
  INSERT INTO orders (customer, product, amount) VALUES (who, what, item.price * 1.2)
  RETURNING id INTO placed;
  RETURN placed;
EXCEPTION WHEN unique_violation THEN
  RETURN NULL;
END $$;

CREATE FUNCTION log_order() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO events VALUES (NEW.id % 80, NEW.customer, lower(TG_OP));
  RETURN NULL;
END $$;
CREATE TRIGGER log_order AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION log_order();
VACUUM ANALYZE;
