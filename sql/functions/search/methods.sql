-- A search method NAME is two functions, which are found by their names:
--     reel._method_NAME() RETURNS reel.search_method
--     reel._match_NAME(examples reel._example[], scope reel._scope, k integer) RETURNS SETOF reel._match
-- The second returns the best k shots in the scope, once each, in any order.

CREATE OR REPLACE FUNCTION reel.search_methods() RETURNS SETOF reel.search_method
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 8 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY EXECUTE (
        SELECT string_agg(format('SELECT * FROM reel.%I()', p.proname), ' UNION ALL ') || ' ORDER BY is_default DESC, name'
        FROM pg_proc p WHERE p.proname ~ '^_method_' AND p.pronamespace = 'reel'::regnamespace);
END
$$;
COMMENT ON FUNCTION reel.search_methods IS 'The search methods, with the feature that each needs and the kind of example that it takes.';

CREATE OR REPLACE FUNCTION reel._method(name text) RETURNS reel.search_method
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    declaration CONSTANT regproc := CASE WHEN name ~ '^[a-z_0-9]{1,50}$' THEN to_regproc('reel._method_' || name) END;
    method reel.search_method;
BEGIN
    IF declaration IS NULL THEN
        PERFORM reel._reject_name('search method', name, ARRAY(SELECT m.name FROM reel.search_methods() m));
    END IF;
    EXECUTE format('SELECT * FROM %s()', declaration) INTO method;
    RETURN method;
END
$$;
COMMENT ON FUNCTION reel._method IS 'Look up a search method, or refuse an unknown one.';

CREATE OR REPLACE FUNCTION reel._input_of(example reel._example) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN (example).phrase IS NOT NULL THEN 'phrase' ELSE 'picture' END
$$;
COMMENT ON FUNCTION reel._input_of IS 'The kind of an example, as search methods name it.';

CREATE OR REPLACE FUNCTION reel._examples_of(examples reel._example[], input text) RETURNS reel._example[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT array_agg(e) FROM unnest(examples) e WHERE reel._input_of(e) = input HAVING bool_or(NOT e.negative)
$$;
COMMENT ON FUNCTION reel._examples_of IS 'The examples of one kind, or NULL if none of them is positive.';
