CREATE OR REPLACE FUNCTION reel._unpacked_text_videos() RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT f.video_id FROM reel.files f
                 WHERE 'text' = ANY (f.features) AND NOT EXISTS (SELECT FROM reel.text_packs p WHERE p.video_id = f.video_id)
                 ORDER BY 1)
$$;
COMMENT ON FUNCTION reel._unpacked_text_videos IS 'The videos that have the feature text, but are not in its index yet.';

CREATE OR REPLACE FUNCTION reel._pack_text(video_ids bigint[]) RETURNS void
LANGUAGE plpython3u STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_custom_plan AS $$
from pgreel_extension.in_server.text_index import pack_videos
pack_videos(video_ids)
$$;
COMMENT ON FUNCTION reel._pack_text IS 'Add these videos to the text index.';

CREATE OR REPLACE FUNCTION reel._text_shortlist(classifiers reel._phrase_classifier[], scope reel._scope, count integer)
RETURNS bigint[]
LANGUAGE plpython3u STABLE STRICT SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_custom_plan AS $$
from pgreel_extension.in_server import call
from pgreel_extension.in_server.text_index import shortlist_shots
return call(shortlist_shots, classifiers, scope, count)
$$;
COMMENT ON FUNCTION reel._text_shortlist IS 'The shots in the scope for which the text index estimates the highest confidence.';

CREATE OR REPLACE FUNCTION reel._text_index_state(needed_from bigint)
RETURNS TABLE (state text, index_name text, size_bytes bigint, scans bigint, table_rows bigint, built_rows bigint)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    packs CONSTANT regclass := 'reel.text_packs';
    unpacked CONSTANT bigint[] := reel._unpacked_text_videos();
    unpacked_rows bigint;
BEGIN
    table_rows := reel._estimated_rows('text_descriptors');
    IF EXISTS (SELECT FROM reel.text_packs) THEN
        SELECT count(*) INTO unpacked_rows FROM reel.text_descriptors d WHERE d.video_id = ANY (unpacked);
        -- A search scores every keyframe that the index lacks, so a few percent of them double its time.
        state := CASE WHEN unpacked_rows > greatest(1000, table_rows / 100) THEN 'stale' ELSE 'ready' END;
        index_name := packs;
        size_bytes := pg_total_relation_size(packs);
        scans := pg_stat_get_numscans(packs) + (SELECT sum(pg_stat_get_numscans(i.indexrelid)) FROM pg_index i WHERE i.indrelid = packs);
        built_rows := greatest(0, table_rows - unpacked_rows);
    ELSE
        state := CASE WHEN table_rows >= needed_from THEN 'missing' ELSE 'not needed' END;
    END IF;
    RETURN NEXT;
END
$$;
COMMENT ON FUNCTION reel._text_index_state IS 'What reel.indexes says about the text index, which is a table.';

CREATE OR REPLACE FUNCTION reel._text_recall(query real[], k integer, OUT recall double precision, OUT index_s double precision, OUT scan_s double precision)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    classifiers CONSTANT reel._phrase_classifier[] := ARRAY[(query, 0, false)::reel._phrase_classifier];
    started timestamptz := clock_timestamp();
    approximate CONSTANT reel._match[] := reel._indexed_text_shots(classifiers, (NULL, NULL, NULL), k);
    exact reel._match[];
BEGIN
    index_s := extract(epoch FROM clock_timestamp() - started);
    started := clock_timestamp();
    exact := reel._scanned_text_shots(classifiers, (NULL, NULL, NULL), k);
    scan_s := extract(epoch FROM clock_timestamp() - started);
    SELECT count(*)::float8 / cardinality(exact) INTO recall FROM unnest(approximate) m WHERE m.score >= exact[cardinality(exact)].score;
END
$$;
COMMENT ON FUNCTION reel._text_recall IS 'The share of the k shots nearest to a vector that the text index finds, and the time with and without it.';
