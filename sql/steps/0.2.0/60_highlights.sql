CREATE TYPE reel._clip AS (
    number integer,
    video_id bigint,
    start_s double precision,
    end_s double precision,
    h_factor double precision,
    moment_ids bigint[]
);
COMMENT ON TYPE reel._clip IS 'One clip of a reel, with the moments that it was made from.';
