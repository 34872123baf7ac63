-- The second half of what sql/wrappers.py generates for each PL/Python function.

CREATE OR REPLACE FUNCTION reel._take_failure() RETURNS text[]
LANGUAGE plpython3u VOLATILE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
return GD.pop("pgreel_failure", None)
$$;
COMMENT ON FUNCTION reel._take_failure IS 'The message, detail, hint and SQLSTATE of the error that the last Python body kept, or NULL.';

CREATE OR REPLACE FUNCTION reel._succeeded(row_count bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    failure CONSTANT text[] := reel._take_failure();
BEGIN
    IF failure IS NULL THEN
        RETURN true;
    END IF;
    -- RAISE accepts no NULL for an option.
    IF failure[2] IS NULL AND failure[3] IS NULL THEN
        RAISE USING ERRCODE = failure[4], MESSAGE = failure[1];
    ELSIF failure[2] IS NULL THEN
        RAISE USING ERRCODE = failure[4], MESSAGE = failure[1], HINT = failure[3];
    ELSIF failure[3] IS NULL THEN
        RAISE USING ERRCODE = failure[4], MESSAGE = failure[1], DETAIL = failure[2];
    END IF;
    RAISE USING ERRCODE = failure[4], MESSAGE = failure[1], DETAIL = failure[2], HINT = failure[3];
END
$$;
COMMENT ON FUNCTION reel._succeeded IS 'Raise the error that the last Python body kept, if any. The argument only makes the body run first.';
