CREATE OR REPLACE FUNCTION reel._guard_topic() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers text;
BEGIN
    GET DIAGNOSTICS callers = PG_CONTEXT;
    IF strpos(callers, 'reel.remove_topic(') = 0 AND reel._topic_losses(OLD.name) IS NOT NULL
       AND NOT pg_has_role((SELECT c.relowner FROM pg_class c WHERE c.oid = TG_RELID), 'MEMBER') THEN
        RAISE restrict_violation USING
            MESSAGE = format('topic %L was kept, since it has %s', OLD.name, reel._topic_losses(OLD.name)),
            HINT = 'To drop those too, call reel.remove_topic with force => true.';
    END IF;
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION reel._guard_topic IS 'Trigger: refuse a plain DELETE of a topic with judgments or results, unless the table''s owner gives it.';
