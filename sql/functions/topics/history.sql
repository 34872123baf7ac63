-- reel.judgment_history holds every judgment by a searcher. Triggers keep each shot's current verdict in reel.judgments,
-- and stop a role from writing under another's name, whether it calls a function or writes to a table.

CREATE OR REPLACE FUNCTION reel._name_owner(judged_by text) RETURNS name
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN coalesce(
        (SELECT r.rolname FROM pg_roles r WHERE lower(r.rolname::text COLLATE "default") = lower(btrim($1)) ORDER BY r.rolname <> $1 LIMIT 1),
        -- A superuser may judge for anyone, and does not take the name by doing so.
        (SELECT r.rolname FROM reel.judgment_history h JOIN pg_roles r ON r.rolname = h.role
         WHERE lower(btrim(h.judged_by)) = lower(btrim($1)) AND NOT r.rolsuper ORDER BY h.judgment_id LIMIT 1));
END
$$;
COMMENT ON FUNCTION reel._name_owner IS 'The role that a searcher''s name belongs to: the role of that name, or else the first to judge under it.';

CREATE OR REPLACE FUNCTION reel._is_own(role text, judged_by text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN role = current_user THEN true
                ELSE pg_has_role(coalesce((SELECT r.rolname FROM pg_roles r WHERE r.rolname = role), reel._name_owner(judged_by)),
                                 'MEMBER') IS NOT FALSE END
$$;
COMMENT ON FUNCTION reel._is_own IS 'Whether the caller belongs to the role that made a judgment. If that is unknown or gone, the name decides.';

CREATE OR REPLACE FUNCTION reel._check_searcher(judged_by text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM reel._check_line('a searcher''s name', judged_by, 100);
    IF judged_by <> current_user AND NOT reel._is_own(NULL, judged_by) THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('the searcher''s name %L belongs to the role %I', judged_by, reel._name_owner(judged_by)),
            HINT = format('Judge as %I, or choose a name that no other role uses.', current_user);
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_searcher IS 'Refuse a searcher''s name that belongs to another role.';

CREATE OR REPLACE FUNCTION reel._refuse_others(judged_by text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE insufficient_privilege USING
        MESSAGE = format('that judgment was made by %s, under another role', judged_by),
        HINT = 'You can take back only your own. To overrule it, judge again.';
END
$$;
COMMENT ON FUNCTION reel._refuse_others IS 'Raise the error for changing another role''s judgment.';

CREATE OR REPLACE FUNCTION reel._guard_judgment() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A cascade runs as the table's owner. A loader deletes judgments when it removes footage by force.
    IF pg_has_role((SELECT c.relowner FROM pg_class c WHERE c.oid = TG_RELID), 'MEMBER')
       OR TG_OP = 'DELETE' AND pg_has_role('reel_loader', 'MEMBER') THEN
        RETURN coalesce(NEW, OLD);
    END IF;
    IF TG_OP <> 'INSERT' AND NOT reel._is_own(OLD.role, OLD.judged_by) THEN
        PERFORM reel._refuse_others(OLD.judged_by);
    END IF;
    IF TG_OP = 'DELETE' THEN
        RETURN OLD;
    END IF;
    PERFORM reel._check_searcher(NEW.judged_by);
    NEW.role := current_user;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION reel._guard_judgment IS 'Trigger for a table with judged_by and role: each role writes only its own rows, under its own names.';

CREATE OR REPLACE FUNCTION reel._verdict(topic text, shot_id bigint)
RETURNS TABLE (relevant boolean, judged_by text, judged_at timestamptz, elapsed_s double precision, keyframe_id bigint, box integer[])
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    WITH standing AS (
        SELECT * FROM (SELECT DISTINCT ON (h.judged_by) * FROM reel.judgment_history h
                       WHERE h.topic = $1 AND h.shot_id = $2 ORDER BY h.judged_by, h.judgment_id DESC) h
        WHERE h.relevant IS NOT NULL
    )
    SELECT s.relevant, s.judged_by, s.judged_at, s.elapsed_s, s.keyframe_id, s.box
    FROM (SELECT * FROM standing ORDER BY judgment_id DESC LIMIT 1) latest
    JOIN standing s ON s.relevant = latest.relevant AND (latest.box IS NULL OR (s.keyframe_id, s.box) = (latest.keyframe_id, latest.box))
    ORDER BY s.judgment_id LIMIT 1;
END
$$;
COMMENT ON FUNCTION reel._verdict IS 'A shot''s latest verdict, as given by the first of the searchers who agree on it.';

CREATE OR REPLACE FUNCTION reel._is_gone(topic text) RETURNS boolean
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT NOT EXISTS (SELECT FROM reel.topics t WHERE t.name = topic)
$$;
COMMENT ON FUNCTION reel._is_gone IS 'Whether a topic was just renamed or removed. The cascade then changes both tables, and the triggers must not.';

CREATE OR REPLACE FUNCTION reel._settle_verdict() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shot record;
BEGIN
    IF reel._is_gone(OLD.topic) THEN
        RETURN NULL;
    END IF;
    FOR shot IN SELECT DISTINCT * FROM (VALUES (OLD.topic, OLD.shot_id), (NEW.topic, NEW.shot_id)) s (topic, id) WHERE s.id IS NOT NULL LOOP
        INSERT INTO reel.judgments (topic, shot_id, relevant, judged_by, judged_at, elapsed_s, keyframe_id, box)
        SELECT shot.topic, shot.id, v.* FROM reel._verdict(shot.topic, shot.id) v
        ON CONFLICT (topic, shot_id, imported) DO UPDATE
        SET (relevant, judged_by, judged_at, elapsed_s, keyframe_id, box) = (
            excluded.relevant, excluded.judged_by, excluded.judged_at, excluded.elapsed_s, excluded.keyframe_id, excluded.box);
        IF NOT FOUND THEN
            DELETE FROM reel.judgments j WHERE j.topic = shot.topic AND j.shot_id = shot.id AND NOT j.imported;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION reel._settle_verdict IS 'Trigger: after a change to the history, store the shot''s verdict in reel.judgments.';

CREATE OR REPLACE FUNCTION reel._record_direct_judgment() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF reel._is_gone(OLD.topic) THEN
        RETURN NULL;
    END IF;
    IF NOT OLD.imported AND NOT EXISTS (
        SELECT FROM reel.judgments j WHERE j.topic = OLD.topic AND j.shot_id = OLD.shot_id AND NOT j.imported
    ) AND EXISTS (SELECT FROM reel._verdict(OLD.topic, OLD.shot_id)) THEN
        DELETE FROM reel.judgment_history h WHERE h.topic = OLD.topic AND h.shot_id = OLD.shot_id;
    END IF;
    IF NEW.imported THEN
        PERFORM reel._check_searcher(NEW.judged_by) WHERE NEW.judged_by <> current_user;
    ELSE
        -- What reel._settle_verdict wrote equals the history's verdict, and is not recorded again.
        INSERT INTO reel.judgment_history (topic, shot_id, relevant, judged_by, judged_at, elapsed_s, keyframe_id, box)
        SELECT j.topic, j.shot_id, j.relevant, j.judged_by, j.judged_at, j.elapsed_s, j.keyframe_id, j.box
        FROM reel.judgments j LEFT JOIN reel._verdict(NEW.topic, NEW.shot_id) v ON true
        WHERE j.topic = NEW.topic AND j.shot_id = NEW.shot_id AND NOT j.imported
          AND (j.relevant, j.judged_by, j.judged_at, j.elapsed_s, j.keyframe_id, j.box) IS DISTINCT FROM (
               v.relevant, v.judged_by, v.judged_at, v.elapsed_s, v.keyframe_id, v.box);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION reel._record_direct_judgment IS 'Trigger: repeat a direct write to reel.judgments in the history, where it is checked.';
