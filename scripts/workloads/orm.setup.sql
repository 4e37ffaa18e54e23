DROP TABLE IF EXISTS compare_articles, compare_writers, compare_sections;
CREATE TABLE compare_writers (id int PRIMARY KEY, name text, email text UNIQUE, since timestamptz);
CREATE TABLE compare_sections (id int PRIMARY KEY, title text, slug text UNIQUE);
CREATE TABLE compare_articles (id int PRIMARY KEY, writer int, section int,
  title text, body text, published timestamptz);
INSERT INTO compare_writers
  SELECT n, 'Writer ' || n, 'writer' || n || '@example.org', '2020-01-01' FROM generate_series(1, 10000) n;
INSERT INTO compare_sections
  SELECT n, 'Section ' || n, 'section-' || n FROM generate_series(1, 500) n;
INSERT INTO compare_articles
  SELECT n, 1 + n % 10000, 1 + n % 500, 'Article ' || n, repeat('text ', 20),
         timestamptz '2020-01-01' + make_interval(mins => n)
  FROM generate_series(1, 200000) n;
ALTER TABLE compare_articles
  ADD FOREIGN KEY (writer) REFERENCES compare_writers,
  ADD FOREIGN KEY (section) REFERENCES compare_sections;
CREATE INDEX ON compare_articles (writer);
CREATE INDEX ON compare_articles (section);
CREATE INDEX ON compare_articles (published);
