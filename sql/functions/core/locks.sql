CREATE OR REPLACE FUNCTION reel._processes(pids integer[]) RETURNS text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_stat_clear_snapshot();
    SELECT string_agg(format('process %s (%s)', a.pid, coalesce(nullif(concat_ws(', ', a.usename, nullif(a.application_name, '')), ''), a.backend_type)),
                      ', ' ORDER BY a.pid)
    FROM pg_stat_activity a WHERE a.pid = ANY (pids)
$$;
COMMENT ON FUNCTION reel._processes IS 'Name server processes for a message, with their users and applications.';

CREATE OR REPLACE FUNCTION reel._waits_for_me(pids integer[]) RETURNS boolean
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE chain (pid) AS (SELECT unnest(pids) UNION SELECT unnest(pg_blocking_pids(pid)) FROM chain)
    SELECT EXISTS (SELECT FROM chain WHERE pid = pg_backend_pid())
$$;
COMMENT ON FUNCTION reel._waits_for_me IS 'Whether one of these processes waits, directly or through others, for a lock that this session holds.';

-- A request for a strong lock makes every later reader queue behind it. So each attempt is brief, releases what it
-- got, and is followed by a growing pause. The short deadlock_timeout makes autovacuum yield, and makes this side of a
-- deadlock the one that backs off.
CREATE OR REPLACE FUNCTION reel._lock(statements text[], patience interval DEFAULT current_setting('lock_timeout')::interval)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' SET deadlock_timeout = '100ms' AS $$
DECLARE
    started CONSTANT timestamptz := clock_timestamp();
    pause float8 := 0.4;
    request text;
    busy text;
    holders integer[];
    told integer[] := '{}';
BEGIN
    LOOP
        BEGIN
            FOREACH request IN ARRAY statements LOOP
                EXECUTE 'LOCK TABLE ' || request;
            END LOOP;
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            busy := split_part(request, ' ', 1);
        END;
        -- Plain readers block only a request that names no mode, which is ACCESS EXCLUSIVE.
        holders := ARRAY(SELECT DISTINCT l.pid FROM pg_locks l JOIN pg_database d ON d.oid = l.database
                         WHERE d.datname = current_database() AND l.relation = busy::regclass AND l.granted
                           AND l.pid <> pg_backend_pid() AND (request = busy OR l.mode <> 'AccessShareLock'));
        IF reel._waits_for_me(holders) THEN
            RAISE deadlock_detected USING
                MESSAGE = format('%s uses %s and waits for this transaction; nothing was changed', reel._processes(holders), busy),
                HINT = 'Run this statement in a transaction of its own.';
        ELSIF clock_timestamp() > started + nullif(patience, '0') THEN
            RAISE lock_not_available USING
                MESSAGE = format('%s keeps using %s; nothing was changed', coalesce(reel._processes(holders), 'another transaction'), busy),
                HINT = 'Try again once its transaction has ended, or without a lock_timeout.';
        ELSIF NOT holders <@ told THEN
            RAISE NOTICE 'Waiting for % to finish using %.', coalesce(reel._processes(holders), 'another transaction'), busy;
            told := told || holders;
        END IF;
        PERFORM pg_sleep(0.05 + pause * random());
        pause := least(1.2 * pause, 10);
    END LOOP;
END
$$;
COMMENT ON FUNCTION reel._lock IS 'Take all of several table locks or none, without holding up other sessions for long. Only lock_timeout limits the wait.';
