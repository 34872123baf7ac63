CREATE SCHEMA reel_features;
COMMENT ON SCHEMA reel_features IS 'Tables of features, whose generated columns are the models. Training changes them, so migrations ignore them.';

CREATE TYPE reel.highlight AS (
    rank integer,
    h_factor double precision,
    moment_id bigint,
    video_id bigint,
    path text,
    start_s double precision,
    end_s double precision
);
COMMENT ON TYPE reel.highlight IS 'One ranked moment. A higher h_factor is better.';

CREATE TYPE reel._fitted AS (weights real[], bias real, settings jsonb, figures jsonb);
COMMENT ON TYPE reel._fitted IS 'A model that is ready to be published.';

CREATE TYPE reel.training AS (
    name text,
    method text,
    feature_set text,
    videos integer,
    validation double precision,
    baseline double precision,
    settings jsonb,
    figures jsonb
);
COMMENT ON TYPE reel.training IS 'What a training made, as in reel.models.';
