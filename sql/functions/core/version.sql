CREATE OR REPLACE FUNCTION reel.version() RETURNS text
LANGUAGE plpython3u STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
import pgreel_extension
return pgreel_extension.__version__
$$;
COMMENT ON FUNCTION reel.version IS 'The version of pgreel''s Python in the server.';

CREATE OR REPLACE FUNCTION reel._sql_digest() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT '@digest@'
$$;
COMMENT ON FUNCTION reel._sql_digest IS 'The hash of the SQL files that these functions were made from.';

CREATE OR REPLACE FUNCTION reel._successor(signature text) RETURNS regprocedure
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT p.oid::regprocedure
    FROM regexp_match(signature, '^reel[.]([^(]+)[(](.*)[)]$') old
    JOIN pg_proc p ON p.pronamespace = 'reel'::regnamespace AND quote_ident(p.proname) = old[1]
    CROSS JOIN pg_get_function_identity_arguments(p.oid) arguments
    ORDER BY arguments = old[2] DESC,
             (SELECT count(*) FROM string_to_table(arguments, ', ') argument WHERE argument = ANY (string_to_array(old[2], ', '))) DESC
    LIMIT 1
$$;
COMMENT ON FUNCTION reel._successor IS 'Today''s function for a signature as pg_dump writes it: the one of that name with the most arguments in common.';

CREATE OR REPLACE FUNCTION reel._python_digest() RETURNS text
LANGUAGE plpython3u STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.runtime.digests import package_digest
return package_digest()
$$;
COMMENT ON FUNCTION reel._python_digest IS 'The hash of pgreel''s Python files in the server.';

CREATE OR REPLACE FUNCTION reel._import_problem() RETURNS text
LANGUAGE plpython3u STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.runtime.libraries import import_problem
return call(import_problem)
$$;
COMMENT ON FUNCTION reel._import_problem IS 'Why the server cannot import one of pgreel''s libraries; NULL if it can import all.';
