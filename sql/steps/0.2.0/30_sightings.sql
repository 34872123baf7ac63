CREATE TYPE reel._check AS (video_id bigint, examined uuid, findings bytea, confidences jsonb);
COMMENT ON TYPE reel._check IS 'What examining one video for a topic gave. See reel.topic_checks.';
