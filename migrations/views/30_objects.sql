CREATE OR REPLACE VIEW reel._object_keyframes AS
SELECT d.keyframe_id, d.shot_id, d.video_id, d.patches, d.grid_columns,
       coalesce(halfvec_send(t.embedding), '') AS embedding, halfvec_send(d.embedding) AS class_token
FROM reel.object_descriptors d
LEFT JOIN reel.text_descriptors t ON t.keyframe_id = d.keyframe_id AND t.network_id = (SELECT reel._siglip_id());

COMMENT ON VIEW reel._object_keyframes IS 'What objects are matched against: a keyframe''s patches, and the bytes of its SigLIP and DINOv2 vectors.';
