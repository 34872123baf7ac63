-- Functions run as their caller, so the tables' privileges decide. The few that run as their owner are the loader's.
-- A function that already has privileges keeps them, because a DBA may have changed them.
DO $$
DECLARE
    definer pg_catalog.regprocedure;
BEGIN
    FOR definer IN
        SELECT p.oid FROM pg_catalog.pg_proc p
        WHERE p.prosecdef AND p.proacl IS NULL
          AND p.proname OPERATOR(pg_catalog.<>) '_collection_exists'  -- Policies call it for every role.
          AND p.pronamespace OPERATOR(pg_catalog.=) 'reel'::pg_catalog.regnamespace::pg_catalog.oid
    LOOP
        EXECUTE pg_catalog.format('REVOKE ALL ON ROUTINE %1$s FROM PUBLIC; GRANT EXECUTE ON ROUTINE %1$s TO reel_loader', definer);
    END LOOP;
END
$$;
