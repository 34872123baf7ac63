CREATE TYPE reel.search_method AS (name text, feature text, input text, is_default boolean, description text);
COMMENT ON TYPE reel.search_method IS 'A way to search: the feature that it needs, the kind of example that it takes, and whether it is the default for that kind.';
