-- Hiding a collection from a role. reel._spread_row_security carries the rule to the other tables.

CREATE OR REPLACE FUNCTION reel._is_shown(hidden_from regrole[], revealed_to regrole[], acting name, login name) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    -- The login counts too, or a user could escape by SET ROLE to one of their groups.
    SELECT EXISTS (SELECT FROM unnest(revealed_to) role WHERE pg_has_role(acting, role, 'USAGE'))
        OR NOT EXISTS (SELECT FROM unnest(hidden_from) role, pg_roles r
                       WHERE r.rolname IN (acting, login) AND NOT r.rolsuper AND (role::oid = 0 OR pg_has_role(r.oid, role, 'MEMBER')))
$$;
COMMENT ON FUNCTION reel._is_shown IS 'Whether a collection with these rules is visible to a session. Role 0 stands for everyone.';

CREATE OR REPLACE FUNCTION reel._check_hiding(collection text, role text) RETURNS regrole
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM reel._check_hider(), reel._check_collection(coalesce(collection, ''));
    IF lower(role) = 'public' THEN
        RETURN 0;
    ELSIF NOT EXISTS (SELECT FROM pg_roles r WHERE r.rolname = role) THEN
        PERFORM reel._reject_name('role', role, ARRAY(SELECT r.rolname::text FROM pg_roles r WHERE r.rolname !~ '^pg_' ORDER BY 1));
    END IF;
    RETURN quote_ident(role)::regrole;
END
$$;
COMMENT ON FUNCTION reel._check_hiding IS 'Check the arguments of hiding or revealing, and return the role; 0 for public.';

CREATE OR REPLACE FUNCTION reel._check_hider() RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT pg_has_role((SELECT c.relowner FROM pg_class c WHERE c.oid = 'reel.collections'::regclass), 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = 'only the owner of pgreel''s tables, or a superuser, hides or reveals a collection';
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_hider IS 'Refuse a role that may not change what is hidden.';

CREATE OR REPLACE FUNCTION reel.hide_collection(collection text, role text DEFAULT 'public') RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target CONSTANT regrole := reel._check_hiding(collection, role);
    exception_name text;
BEGIN
    PERFORM reel._reject(format('nothing can be hidden from %L, which bypasses row-level security', role))
    FROM pg_roles r, pg_class c
    WHERE r.oid = target AND c.oid = 'reel.collections'::regclass AND (r.rolbypassrls OR pg_has_role(r.oid, c.relowner, 'USAGE'));
    UPDATE reel.collections c
    SET hidden_from = array_remove(c.hidden_from, target) || target, revealed_to = nullif(array_remove(c.revealed_to, target), '{}')
    WHERE c.name = collection;
    SELECT pg_get_userbyid(other) INTO exception_name FROM reel.collections c, unnest(c.revealed_to) other
    WHERE c.name = collection AND pg_has_role(target, other, 'USAGE');
    IF FOUND THEN
        PERFORM reel._reject(format('%L would still see collection %L, as a member of %L', role, collection, exception_name),
                             'Take it out of that role, or hide the collection from that role.');
    END IF;
    PERFORM reel._spread_row_security();
END
$$;
COMMENT ON FUNCTION reel.hide_collection IS 'Hide a collection, in every table, view and function, from a role and its members. The default is everyone.';

CREATE OR REPLACE FUNCTION reel.reveal_collection(collection text, role text DEFAULT 'public') RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target CONSTANT regrole := reel._check_hiding(collection, role);
BEGIN
    UPDATE reel.collections c SET hidden_from = CASE WHEN target::oid <> 0 THEN nullif(array_remove(c.hidden_from, target), '{}') END
    WHERE c.name = collection;
    UPDATE reel.collections c
    SET revealed_to = CASE WHEN c.hidden_from IS NULL THEN NULL
                           WHEN reel._is_shown(c.hidden_from, c.revealed_to, role, role) THEN c.revealed_to
                           ELSE c.revealed_to || target END
    WHERE c.name = collection;
    PERFORM reel._spread_row_security();
END
$$;
COMMENT ON FUNCTION reel.reveal_collection IS 'Let a role and its members see a hidden collection. The default, everyone, ends the hiding.';

CREATE OR REPLACE FUNCTION reel._guard_hiding() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM reel._check_hider();
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION reel._guard_hiding IS 'Keep a loader, who may write to reel.collections, from changing what is hidden.';

-- A cascading delete ignores row-level security. So before a topic or a run is deleted, one trigger counts its rows as
-- the user sees them, and a second as the owner does.
CREATE OR REPLACE FUNCTION reel._count_entries(keys text[], parent jsonb) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    child regclass;
    rows bigint;
    total bigint := 0;
BEGIN
    FOR child IN
        SELECT p.polrelid FROM pg_policy p
        WHERE p.polname = 'pgreel_hiding' AND has_table_privilege('reel_analyst', p.polrelid, 'INSERT')
          AND has_table_privilege('reel_analyst', p.polrelid, 'SELECT')
          -- Rows that go with their video without a question are computed, not entered.
          AND NOT EXISTS (SELECT FROM pg_constraint k
                          WHERE k.conrelid = p.polrelid AND k.confrelid = 'reel.files'::regclass AND k.confdeltype = 'c')
          AND keys <@ ARRAY(SELECT a.attname::text FROM pg_attribute a WHERE a.attrelid = p.polrelid)
    LOOP
        EXECUTE format('SELECT count(*) FROM %s WHERE %s', child,
                       (SELECT string_agg(format('%I = %L', key, coalesce(parent ->> key, parent ->> 'name')), ' AND ') FROM unnest(keys) key))
        INTO rows;
        total := total + rows;
    END LOOP;
    RETURN total;
END
$$;
COMMENT ON FUNCTION reel._count_entries IS 'How many rows that analysts entered for a topic or a run are visible in tables that can hide rows.';

CREATE OR REPLACE FUNCTION reel._count_visible() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('pgreel.visible_entries', reel._count_entries(TG_ARGV, to_jsonb(OLD))::text, true);
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION reel._count_visible IS 'Note how many entries of a topic or a run the deleting user sees.';

CREATE OR REPLACE FUNCTION reel._spare_hidden() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF reel._count_entries(TG_ARGV, to_jsonb(OLD)) > current_setting('pgreel.visible_entries')::bigint THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('the %s was kept, because it also has rows in a collection that is hidden from you', TG_ARGV[0]);
    END IF;
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION reel._spare_hidden IS 'Refuse to delete a topic or a run that has entries which the user cannot see.';
