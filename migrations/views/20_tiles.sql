CREATE OR REPLACE VIEW reel.tiles AS
SELECT f.keyframe_id, t.tile, t.box, t.dominant_color
FROM reel.keyframes f
CROSS JOIN LATERAL reel._unpack_tiles(
    (SELECT p.tiles FROM reel.tile_packs p WHERE p.video_id = f.video_id AND p.last_keyframe_id >= f.keyframe_id
     ORDER BY p.last_keyframe_id LIMIT 1),
    f.keyframe_id, f.area) t;

COMMENT ON VIEW reel.tiles IS 'The dominant colors of the 66 tiles of each keyframe, numbered from 0. A box is in pixels of the shown frame.';
