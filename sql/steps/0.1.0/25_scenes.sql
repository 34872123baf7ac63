CREATE TYPE reel._scene_keyframe AS (
    keyframe_id bigint,
    shot_id bigint,
    start_s double precision,
    end_s double precision,
    color_layout smallint[],
    embedding bytea,
    advanced_color smallint[]
);
COMMENT ON TYPE reel._scene_keyframe IS 'A keyframe, the times of its shot, and those descriptors that a grouping into scenes needs.';
