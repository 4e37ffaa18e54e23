-- Walk a tree of 2,047 nodes, keeping the path to each.
--
-- clients: 8
-- protocol: prepared
WITH RECURSIVE tree (node, path) AS (
  VALUES (1, ARRAY[1])
  UNION ALL
  SELECT child, path || child FROM tree, LATERAL (VALUES (2 * node), (2 * node + 1)) c (child)
  WHERE node < 1024 AND child <> ALL (path))
SELECT max(cardinality(path)) FROM tree;
