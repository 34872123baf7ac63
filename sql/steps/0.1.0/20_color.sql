CREATE DOMAIN reel.color_layout AS smallint[];
COMMENT ON DOMAIN reel.color_layout IS 'An MPEG-7 color layout.';
