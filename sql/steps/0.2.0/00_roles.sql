-- No other role is a member of it, so that a REVOKE from reel_analyst keeps its effect.
DO $$
BEGIN
    IF pg_catalog.to_regrole('reel_reader') IS NULL THEN
        CREATE ROLE reel_reader;
        COMMENT ON ROLE reel_reader IS 'pgreel: reads and searches, and writes nothing.';
    END IF;
END
$$;
