-- Every upgrade runs this last. The triggers are not in a migration, because they follow the extension's functions.

CREATE OR REPLACE TRIGGER replicate AFTER INSERT OR UPDATE OR DELETE ON reel.trained_models
FOR EACH ROW WHEN (current_setting('session_replication_role') = 'replica') EXECUTE FUNCTION reel._replicate_model();
ALTER TABLE reel.trained_models ENABLE REPLICA TRIGGER replicate;

CREATE OR REPLACE TRIGGER replicate AFTER INSERT OR DELETE ON reel.feature_sets
FOR EACH ROW WHEN (current_setting('session_replication_role') = 'replica') EXECUTE FUNCTION reel._replicate_feature_set();
ALTER TABLE reel.feature_sets ENABLE REPLICA TRIGGER replicate;

CREATE OR REPLACE TRIGGER keep_ranks BEFORE DELETE ON reel.files FOR EACH ROW EXECUTE FUNCTION reel._keep_ranks();

CREATE OR REPLACE TRIGGER guard_hiding AFTER UPDATE ON reel.collections
FOR EACH ROW WHEN ((OLD.hidden_from, OLD.revealed_to) IS DISTINCT FROM (NEW.hidden_from, NEW.revealed_to))
EXECUTE FUNCTION reel._guard_hiding();
CREATE OR REPLACE TRIGGER guard_hidden AFTER DELETE ON reel.collections
FOR EACH ROW WHEN (OLD.hidden_from IS NOT NULL) EXECUTE FUNCTION reel._guard_hiding();

CREATE OR REPLACE TRIGGER keep_entries BEFORE DELETE ON reel.topics FOR EACH ROW EXECUTE FUNCTION reel._guard_topic();

-- Triggers fire in the order of their names.
DO $$
DECLARE
    parent text;
    keys text;
BEGIN
    FOR parent, keys IN VALUES ('topics', 'topic'), ('runs', 'run'), ('run_topics', 'run, topic') LOOP
        EXECUTE format(
            'CREATE OR REPLACE TRIGGER hidden_1 BEFORE DELETE ON reel.%1$I FOR EACH ROW WHEN (%3$s) EXECUTE FUNCTION reel._count_visible(%2$s);
             CREATE OR REPLACE TRIGGER hidden_2 BEFORE DELETE ON reel.%1$I FOR EACH ROW WHEN (%3$s) EXECUTE FUNCTION reel._spare_hidden(%2$s)',
            parent, keys, 'row_security_active(''reel.files''::regclass)');
    END LOOP;
END
$$;

SELECT reel._spread_row_security();

-- It is no member of the extension, so that a restore creates it last and it does not fire on the dump's own policies.
CREATE EVENT TRIGGER pgreel_row_security ON ddl_command_end
WHEN TAG IN ('ALTER TABLE', 'CREATE TABLE', 'ALTER VIEW', 'CREATE VIEW', 'CREATE POLICY')
EXECUTE FUNCTION reel._follow_ddl();
ALTER EVENT TRIGGER pgreel_row_security ENABLE ALWAYS;
