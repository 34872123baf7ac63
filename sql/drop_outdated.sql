-- Drop the extension's functions that no longer exist, or that CREATE OR REPLACE cannot change: those with other
-- arguments or another result. They are found by comparing them with empty copies of today's functions.
-- All other functions keep their identity, and with it their privileges and whatever users have built on them.
CREATE SCHEMA reel_next;
@stubs@

DO $$
DECLARE
    outdated regprocedure;
BEGIN
    -- The list is complete before the first drop. A running query would miss the copies that were already dropped.
    FOREACH outdated IN ARRAY ARRAY(
        SELECT old.oid
        FROM pg_proc old
        JOIN pg_depend member ON (member.classid, member.objid, member.deptype) = (old.tableoid, old.oid, 'e')
        JOIN pg_extension e ON e.oid = member.refobjid AND e.extname = 'pgreel'
        WHERE old.pronamespace = 'reel_next'::regnamespace OR NOT EXISTS (
            SELECT FROM pg_proc new
            WHERE new.pronamespace = 'reel_next'::regnamespace AND new.proname = old.proname
              AND pg_get_function_identity_arguments(new.oid) = pg_get_function_identity_arguments(old.oid)
              AND pg_get_function_result(new.oid) = pg_get_function_result(old.oid)
              AND new.pronargdefaults >= old.pronargdefaults))
    LOOP
        EXECUTE format('DROP FUNCTION %s', outdated);
    END LOOP;
END
$$;

DROP SCHEMA reel_next;
