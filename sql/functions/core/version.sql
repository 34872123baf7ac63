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
