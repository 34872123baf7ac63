-- Logical replication carries rows but no DDL, and models and feature sets are DDL. So on a subscriber, triggers on
-- their registers repeat what the publisher did.

CREATE OR REPLACE FUNCTION reel._replicate_model() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        PERFORM reel._lock(ARRAY[reel._feature_table(OLD.feature_set_id)]);
        PERFORM reel._set_scores(reel._feature_table(OLD.feature_set_id), OLD.slot, NULL, NULL);
    ELSIF NEW.weights IS NOT NULL THEN
        -- During the first copy, tables arrive in any order.
        PERFORM reel._create_feature_table(NEW.feature_set_id, cardinality(NEW.weights));
        PERFORM reel._lock(ARRAY[reel._feature_table(NEW.feature_set_id)]);
        PERFORM reel._set_scores(reel._feature_table(NEW.feature_set_id), NEW.slot, NEW.weights, NEW.bias, NEW.rewrite);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION reel._replicate_model IS 'On a subscriber, set or clear the generated column of a replicated model.';

CREATE OR REPLACE FUNCTION reel._replicate_feature_set() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        PERFORM reel._create_feature_table(NEW.feature_set_id, NEW.dimensions);
    ELSE
        EXECUTE 'DROP TABLE IF EXISTS ' || reel._feature_table(OLD.feature_set_id);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION reel._replicate_feature_set IS 'On a subscriber, create or drop the table of a replicated feature set.';

CREATE OR REPLACE FUNCTION reel._check_subscribed(score_table text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted CONSTANT regclass[] := ARRAY[score_table, 'reel.trained_models'];
    lacking regclass;
BEGIN
    IF EXISTS (SELECT FROM pg_subscription_rel r WHERE r.srrelid = ANY (wanted)) AND starts_with(score_table, 'reel_features.') THEN
        SELECT relation INTO lacking FROM unnest(wanted) relation
        WHERE NOT EXISTS (SELECT FROM pg_subscription_rel r WHERE r.srrelid = relation AND r.srsubstate IN ('s', 'r'));
        IF FOUND THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('this subscriber has not received the table %s yet', lacking),
                HINT = format('Make sure that it is published. Then run this here, and wait for the copy: ALTER SUBSCRIPTION %I REFRESH PUBLICATION',
                              (SELECT min(s.subname) FROM pg_subscription s JOIN pg_subscription_rel r ON r.srsubid = s.oid
                               WHERE r.srrelid = ANY (wanted)));
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION reel._check_subscribed IS 'Refuse scores on a subscriber that receives models without their features, or features without their models.';
