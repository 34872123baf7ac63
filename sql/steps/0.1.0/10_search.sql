CREATE TYPE reel.hit AS (
    rank integer,
    score double precision,
    shot_id bigint,
    video_id bigint,
    collection text,
    path text,
    start_s double precision,
    end_s double precision,
    keyframe_id bigint,
    time_s double precision,
    box integer[]
);
COMMENT ON TYPE reel.hit IS 'One shot that a search found. A higher score is better; time_s and box say where it matched.';

CREATE TYPE reel._example AS (
    image bytea,
    keyframe_id bigint,
    phrase text,
    box integer[],
    mask bytea,
    negative boolean
);
COMMENT ON TYPE reel._example IS 'One part of a query: an image, a stored keyframe or a phrase.';

CREATE TYPE reel._scope AS (collection text, video_ids bigint[], shot_ids bigint[]);
COMMENT ON TYPE reel._scope IS 'Where a search looks. A NULL field restricts nothing.';

CREATE TYPE reel._match AS (
    shot_id bigint,
    score double precision,
    keyframe_id bigint,
    time_s double precision,
    box integer[]
);
COMMENT ON TYPE reel._match IS 'What a search method finds in one shot. A NULL time_s stands for that of the keyframe.';
