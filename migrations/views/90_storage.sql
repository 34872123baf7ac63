CREATE OR REPLACE VIEW reel.storage AS SELECT * FROM reel._storage();

COMMENT ON VIEW reel.storage IS 'Each collection''s rows in each table, and that share of the table''s bytes, indexes included.';
