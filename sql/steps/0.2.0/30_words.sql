CREATE TYPE reel._mention AS (
    line_id bigint,
    video_id bigint,
    start_s double precision,
    end_s double precision,
    text text,
    source text,
    language text,
    box integer[],
    score double precision
);
COMMENT ON TYPE reel._mention IS 'A line of speech or screen text that matches a query, joined with the next line if the match needs both.';
