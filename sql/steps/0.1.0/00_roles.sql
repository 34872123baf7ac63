-- Roles belong to the cluster, so pg_dump leaves them out. Making them here lets a dump restore into a fresh one.
DO $$
BEGIN
    IF pg_catalog.to_regrole('reel_analyst') IS NULL THEN
        CREATE ROLE reel_analyst;
        COMMENT ON ROLE reel_analyst IS 'pgreel: reads, searches, makes topics and judges.';
    END IF;
    IF pg_catalog.to_regrole('reel_loader') IS NULL THEN
        CREATE ROLE reel_loader IN ROLE reel_analyst;
        COMMENT ON ROLE reel_loader IS 'pgreel: does what an analyst does, and loads and trains.';
    END IF;
END
$$;
