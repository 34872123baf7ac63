-- Row-level security on reel.collections or reel.files, pgreel's or a DBA's, is carried to every table that refers to
-- them. The tables are found in the catalog, so a new one needs nothing. Each gets two policies:
--   pgreel_hiding  restrictive: a row is visible if the rows that it refers to are.
--   pgreel_open    permits all else. It also marks that pgreel enabled row security, and may disable it again.
--                  A table loses it to a DBA's permissive policy, which it would defeat.

CREATE OR REPLACE FUNCTION reel._references()
RETURNS TABLE (child regclass, parent regclass, is_required boolean, condition text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH ours AS (
        SELECT c.oid, c.relname FROM pg_class c
        WHERE c.relkind = 'r' AND c.relnamespace IN ('reel'::regnamespace, to_regnamespace('reel_features'))
    ), keys (child, parent, columns, targets, can_outlive) AS (
        SELECT k.conrelid, k.confrelid, k.conkey, k.confkey, false FROM pg_constraint k WHERE k.contype = 'f'
        UNION ALL
        -- A column with a usual name refers to its table even without a foreign key.
        SELECT a.attrelid, target.attrelid, ARRAY[a.attnum], ARRAY[target.attnum], usual.name = 'collection'
        FROM (VALUES ('collection', 'reel.collections', 'name'), ('video_id', 'reel.files', 'video_id'),
                     ('shot_id', 'reel.shots', 'shot_id'), ('keyframe_id', 'reel.keyframes', 'keyframe_id'),
                     ('moment_id', 'reel.moments', 'moment_id')) usual (name, parent, target)
        JOIN pg_attribute target ON (target.attrelid, target.attname) = (usual.parent::regclass, usual.target)
        JOIN pg_attribute a ON a.attrelid IN (SELECT oid FROM ours) AND (a.attname, a.atttypid) = (usual.name, target.atttypid)
        WHERE NOT EXISTS (SELECT FROM pg_constraint k WHERE k.conrelid = a.attrelid AND k.contype = 'f' AND k.conkey = ARRAY[a.attnum])
    )
    SELECT k.child::regclass, k.parent::regclass, bool_and(a.attnotnull), concat_ws(' OR ',
               string_agg(format('%I IS NULL', a.attname), ' OR ' ORDER BY a.attnum) FILTER (WHERE NOT a.attnotnull),
               format('EXISTS (SELECT FROM %s p WHERE %s)', k.parent::regclass,
                      string_agg(format('p.%I = %I.%I', target.attname, ours.relname, a.attname), ' AND ' ORDER BY a.attnum)),
               CASE WHEN k.can_outlive THEN 'NOT reel._collection_exists(collection)' END)
    FROM keys k JOIN ours ON ours.oid = k.child
    CROSS JOIN unnest(k.columns, k.targets) pair (referring, referred)
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (k.child, pair.referring)
    JOIN pg_attribute target ON (target.attrelid, target.attnum) = (k.parent, pair.referred)
    WHERE k.child <> k.parent
    GROUP BY k.child, k.parent, k.columns, k.can_outlive
$$;
COMMENT ON FUNCTION reel._references IS 'Each reference between pgreel''s tables, with the condition that the row referred to is visible.';

CREATE OR REPLACE FUNCTION reel._collection_exists(collection text) RETURNS boolean
LANGUAGE sql STABLE STRICT PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM reel.collections c WHERE c.name = $1)
$$;
COMMENT ON FUNCTION reel._collection_exists IS 'Tell a hidden collection from a removed one, whose runs and models stay visible.';

CREATE OR REPLACE FUNCTION reel._wanted_policies() RETURNS TABLE (relation regclass, condition text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE refs AS MATERIALIZED (SELECT * FROM reel._references()),
    rule AS (SELECT 'reel.collections'::regclass AS relation FROM reel.collections c WHERE c.hidden_from IS NOT NULL LIMIT 1),
    secured (relation) AS (
        SELECT relation FROM rule
        UNION
        SELECT c.oid::regclass FROM pg_class c  -- Secured by a DBA.
        WHERE c.oid IN ('reel.collections'::regclass, 'reel.files'::regclass) AND c.relrowsecurity
          AND (SELECT bool_and(p.polname IN ('pgreel_hiding', 'pgreel_open')) AND bool_or(p.polname = 'pgreel_open')
               FROM pg_policy p WHERE p.polrelid = c.oid) IS NOT TRUE
        UNION
        SELECT r.child FROM secured s JOIN refs r ON r.parent = s.relation
    )
    SELECT r.child, string_agg('(' || r.condition || ')', ' AND ' ORDER BY r.condition)
    FROM refs r JOIN secured s ON s.relation = r.parent
    -- Where a row and the row that it refers to both have a video, it is the same one, and one check is enough.
    WHERE NOT ARRAY[r.child, r.parent] <@ ARRAY(SELECT v.child FROM refs v WHERE v.parent = 'reel.files'::regclass AND v.is_required)
    GROUP BY 1
    UNION ALL
    SELECT relation, 'hidden_from IS NULL OR reel._is_shown(hidden_from, revealed_to, current_user, session_user)' FROM rule
    UNION ALL
    -- Loaders share the roots. Others see only the folders of files that they see.
    SELECT 'reel.roots'::regclass, 'has_table_privilege(''reel.roots'', ''INSERT'')'
           || ' OR EXISTS (SELECT FROM reel.files f WHERE f.root = roots.name)'
           || ' OR name IN (SELECT c.root FROM reel.file_copies c)'
    FROM secured s WHERE s.relation = 'reel.files'::regclass
$$;
COMMENT ON FUNCTION reel._wanted_policies IS 'The tables that need the policy pgreel_hiding now, with its condition.';

CREATE OR REPLACE FUNCTION reel._row_security_changes() RETURNS TABLE (relation regclass, statements text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    WITH ours AS (
        SELECT c.oid::regclass AS name, c.relkind, c.relrowsecurity AS is_on, c.reloptions, w.condition, p.*
        FROM pg_class c
        LEFT JOIN reel._wanted_policies() w ON w.relation = c.oid
        CROSS JOIN LATERAL (
            SELECT max(coalesce(obj_description(oid, 'pg_policy'), '')) FILTER (WHERE polname = 'pgreel_hiding') AS present,
                   count(*) FILTER (WHERE polname = 'pgreel_open') > 0 AS is_open,
                   count(*) FILTER (WHERE polname NOT IN ('pgreel_hiding', 'pgreel_open')) > 0 AS has_others,
                   count(*) FILTER (WHERE polname <> 'pgreel_open' AND polpermissive) > 0 AS others_permit
            FROM pg_policy WHERE polrelid = c.oid) p
        WHERE c.relkind IN ('r', 'v') AND c.relnamespace IN ('reel'::regnamespace, to_regnamespace('reel_features'))
    )
    SELECT name, string_agg(format(template, name, condition), '; ' ORDER BY step)
    FROM ours, LATERAL (SELECT is_open AND condition IS NULL AND NOT has_others) o (is_unneeded), LATERAL (VALUES
        (1, present IS NOT NULL AND present IS DISTINCT FROM condition, 'DROP POLICY pgreel_hiding ON %s'),
        (2, condition IS NOT NULL AND present IS DISTINCT FROM condition,
         'CREATE POLICY pgreel_hiding ON %1$s AS RESTRICTIVE USING (%2$s); COMMENT ON POLICY pgreel_hiding ON %1$s IS %2$L'),
        (3, condition IS NOT NULL AND NOT (is_on OR is_open OR others_permit), 'CREATE POLICY pgreel_open ON %s USING (true)'),
        (4, is_open AND others_permit OR is_unneeded, 'DROP POLICY pgreel_open ON %s'),
        (5, condition IS NOT NULL AND NOT is_on, 'ALTER TABLE %s ENABLE ROW LEVEL SECURITY'),
        (6, is_unneeded, 'ALTER TABLE %s DISABLE ROW LEVEL SECURITY'),
        -- A view reads as its owner, whom no policy binds, unless it has this option.
        (7, relkind = 'v' AND EXISTS (SELECT FROM ours other WHERE other.is_on OR other.condition IS NOT NULL)
            AND NOT EXISTS (SELECT FROM pg_options_to_table(reloptions)
                            WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean END),
         'ALTER VIEW %s SET (security_invoker = true)')
    ) steps (step, is_due, template)
    WHERE is_due GROUP BY name
$$;
COMMENT ON FUNCTION reel._row_security_changes IS 'The statements that would bring policies and views in line with what is hidden.';

CREATE OR REPLACE FUNCTION reel._spread_row_security() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET event_triggers = off AS $$
DECLARE
    relations CONSTANT text[] := ARRAY(SELECT c.relation::text FROM reel._row_security_changes() c);
BEGIN
    IF cardinality(relations) > 0 THEN
        PERFORM reel._lock(relations);
        EXECUTE (SELECT coalesce(string_agg(c.statements, '; '), '') FROM reel._row_security_changes() c);
    END IF;
END
$$;
COMMENT ON FUNCTION reel._spread_row_security IS 'Enable row-level security on the tables that need it, and disable it on those that no longer do.';

CREATE OR REPLACE FUNCTION reel._follow_ddl() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_event_trigger_ddl_commands() c
               WHERE c.schema_name IN ('reel', 'reel_features') OR c.object_type = 'policy' AND c.object_identity ~ ' on reel(_features)?[.]')
       AND EXISTS (SELECT FROM pg_class c WHERE c.relnamespace = 'reel'::regnamespace AND c.relrowsecurity) THEN
        PERFORM reel._spread_row_security();
    END IF;
END
$$;
COMMENT ON FUNCTION reel._follow_ddl IS 'Spread row-level security after a DBA''s policy, and to a new table or view.';
