CREATE OR REPLACE FUNCTION reel.version() RETURNS text
LANGUAGE plpython3u STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    import pgreel_extension
    return pgreel_extension.__version__
$$;
COMMENT ON FUNCTION reel.version IS 'The version of pgreel''s Python in the server.';

CREATE OR REPLACE FUNCTION reel._import_problem() RETURNS text
LANGUAGE plpython3u STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    from pgreel_extension.libraries import import_problem
    return import_problem()
$$;
COMMENT ON FUNCTION reel._import_problem IS 'Why the server cannot import one of pgreel''s libraries; NULL if it can import all.';
