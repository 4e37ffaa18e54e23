-- One page of the shop of setup.sql, as an ORM asks for it: the same few
-- statements with other values, none of them prepared.
\set who random(1, 5000)
\set what random(1, 1000)
\set other random(1, 1000)
\set placed random(1, 20000)
SELECT "customers"."id", "customers"."name", "customers"."city", "customers"."joined", "customers"."profile"
  FROM "customers" WHERE "customers"."id" = :who LIMIT 21;
SELECT "orders"."id", "orders"."token", "orders"."amount", "orders"."state", "customers"."id",
    "customers"."name", "products"."id", "products"."title", "products"."price"
  FROM "orders" INNER JOIN "customers" ON ("orders"."customer" = "customers"."id")
    LEFT OUTER JOIN "products" ON ("orders"."product" = "products"."id")
  WHERE "orders"."id" = :placed LIMIT 21;
SELECT "orders"."id", "orders"."amount", "orders"."placed" FROM "orders"
  WHERE ("orders"."customer" = :who AND NOT ("orders"."state" = 'held'))
  ORDER BY "orders"."placed" DESC LIMIT 10;
SELECT COUNT(*) AS "__count" FROM "orders" WHERE "orders"."customer" = :who;
SELECT "products"."id", "products"."title", "products"."stock" FROM "products"
  WHERE "products"."id" IN (:what, :other, 7) ORDER BY "products"."title" ASC;
SELECT 1 AS "a" FROM "products" WHERE ("products"."id" = :what AND "products"."id" IN (
  SELECT U0."product" FROM "orders" U0 WHERE U0."customer" = :who)) LIMIT 1;
BEGIN;
SET LOCAL lock_timeout = '30s';
WITH next AS (SELECT id FROM orders WHERE customer = :who ORDER BY placed LIMIT 1 FOR UPDATE SKIP LOCKED)
  UPDATE orders SET state = 'seen' FROM next WHERE orders.id = next.id RETURNING orders.id, orders.token;
INSERT INTO "visits" ("customer", "seen") VALUES (:who, :what)
  ON CONFLICT ("customer") DO UPDATE SET "seen" = EXCLUDED."seen" RETURNING "visits"."customer";
COMMIT;
