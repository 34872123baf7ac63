-- Every upgrade runs this last. The triggers are not in a migration, because they follow the extension's functions.

CREATE OR REPLACE TRIGGER replicate AFTER INSERT OR UPDATE OR DELETE ON reel.trained_models
FOR EACH ROW WHEN (current_setting('session_replication_role') = 'replica') EXECUTE FUNCTION reel._replicate_model();
ALTER TABLE reel.trained_models ENABLE REPLICA TRIGGER replicate;

CREATE OR REPLACE TRIGGER replicate AFTER INSERT OR DELETE ON reel.feature_sets
FOR EACH ROW WHEN (current_setting('session_replication_role') = 'replica') EXECUTE FUNCTION reel._replicate_feature_set();
ALTER TABLE reel.feature_sets ENABLE REPLICA TRIGGER replicate;
