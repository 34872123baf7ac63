CREATE OR REPLACE VIEW reel._shot_names AS
SELECT shot_id, coalesce(name, 'shot' || video_id || '_' || number) AS name FROM reel.shots;

COMMENT ON VIEW reel._shot_names IS 'reel.shot_name as a view, since a join is cheaper than a call for each row.';

CREATE OR REPLACE VIEW reel.topic_contents AS
SELECT t.name AS topic, e.examples, e.negative, e.phrases, j.judged, j.relevant, t.description
FROM reel.topics t,
     LATERAL (SELECT count(*) AS examples, count(*) FILTER (WHERE negative) AS negative, count(phrase) AS phrases
              FROM reel.examples WHERE topic = t.name) e,
     LATERAL (SELECT count(*) AS judged, count(*) FILTER (WHERE relevant) AS relevant FROM reel.relevance(t.name)) j;

COMMENT ON VIEW reel.topic_contents IS 'Each topic with the number of its examples, and of the judgments that it is evaluated against.';

CREATE OR REPLACE VIEW reel.run_contents AS
SELECT r.name AS run, r.recipe, r.collection, r.interactive,
       (SELECT count(*) FROM reel.run_topics WHERE run = r.name) AS topics,
       (SELECT count(*) FROM reel.run_results WHERE run = r.name) + (SELECT count(*) FROM reel.removed_results WHERE run = r.name) AS results,
       CASE WHEN EXISTS (SELECT FROM reel.run_topics JOIN reel.judgments USING (topic) WHERE run = r.name)
            THEN reel.mean_average_precision(r.name) END AS map,
       r.created_at
FROM reel.runs r;

COMMENT ON VIEW reel.run_contents IS 'Each run with its size, and its MAP once it has judgments.';
