CREATE OR REPLACE VIEW reel.spoken_words AS
SELECT s.video_id, round(w.start_s::float8::numeric, 2)::float8 AS start_s, round(w.end_s::float8::numeric, 2)::float8 AS end_s,
       btrim(w.word) AS word, s.line_id
FROM reel.speech s, unnest(s.words, s.word_starts_s, s.word_ends_s) w (word, start_s, end_s);

COMMENT ON VIEW reel.spoken_words IS 'Each word that a model transcribed, with its own times. Subtitles have none.';
