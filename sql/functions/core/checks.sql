CREATE OR REPLACE FUNCTION reel._reject(message text, hint text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF hint IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = message;
    END IF;
    RAISE invalid_parameter_value USING MESSAGE = message, HINT = hint;
END
$$;
COMMENT ON FUNCTION reel._reject IS 'Raise the error for a wrong argument.';

CREATE OR REPLACE FUNCTION reel._reject_name(kind text, name text, known text[]) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reel._reject(
        format('there is no %s named %L', kind, name),
        CASE WHEN cardinality(known) > 0
             THEN format('Choose from: %s%s.', array_to_string(known[:30], ', '), CASE WHEN cardinality(known) > 30 THEN ', ..' END)
             ELSE format('There is no %s yet.', kind) END)
$$;
COMMENT ON FUNCTION reel._reject_name IS 'Raise the error for an unknown name, listing the known ones.';

CREATE OR REPLACE FUNCTION reel._check_collection(collection text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF collection IS NOT NULL AND NOT EXISTS (SELECT FROM reel.collections c WHERE c.name = collection) THEN
        PERFORM reel._reject_name('collection', collection, ARRAY(SELECT c.name FROM reel.collections c ORDER BY 1));
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_collection IS 'Refuse an unknown collection. NULL stands for all.';

CREATE OR REPLACE FUNCTION reel._check_k(k integer) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF k IS NULL OR k < 0 THEN
        PERFORM reel._reject(format('k is the number of results and cannot be %s', coalesce(k::text, 'NULL')));
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_k IS 'Refuse a number of results that is NULL or negative.';
