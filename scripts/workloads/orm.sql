-- Fetch one object with the two that it refers to, as an ORM does: by key,
-- with a limit, and without preparing the statement.
--
-- clients: 8
-- protocol: extended
\set article random(1, 200000)
SELECT a.id, a.title, a.body, a.published, w.id, w.name, w.email, s.id, s.title
FROM compare_articles a
  JOIN compare_writers w ON w.id = a.writer
  JOIN compare_sections s ON s.id = a.section
WHERE a.id = :article
LIMIT 21;
