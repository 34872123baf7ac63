CREATE OR REPLACE FUNCTION reel.color_layout(image bytea, luma integer DEFAULT 6, chroma integer DEFAULT 3)
RETURNS reel.color_layout_codes
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.color.examples import layout_of
return layout_of(image, luma=luma, chroma=chroma)
$$;
COMMENT ON FUNCTION reel.color_layout(bytea, integer, integer) IS
    'The MPEG-7 color layout of an image file. The numbers of coefficients are 6 and 3, 21 and 6, 64 and 28, or 64 and 64.';

CREATE OR REPLACE FUNCTION reel._layout_length(layout reel.color_layout_codes, channel integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN channel = 0 THEN CASE cardinality(layout) WHEN 12 THEN 6 WHEN 33 THEN 21 ELSE 64 END
            ELSE CASE cardinality(layout) WHEN 12 THEN 3 WHEN 33 THEN 6 WHEN 120 THEN 28 ELSE 64 END END;
COMMENT ON FUNCTION reel._layout_length IS 'How many codes a layout has for Y (0), Cb (1) or Cr (2).';

CREATE OR REPLACE FUNCTION reel.color_layout_distance(a reel.color_layout_codes, b reel.color_layout_codes)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    weights CONSTANT integer[] := '{{2,2,2},{2,1,1},{4,2,2}}';
    before_a integer := 0;
    before_b integer := 0;
    squares double precision;
    distance double precision := 0;
BEGIN
    FOR channel IN 0..2 LOOP
        squares := 0;
        FOR i IN 1..least(reel._layout_length(a, channel), reel._layout_length(b, channel)) LOOP
            squares := squares + coalesce(weights[channel + 1][i], 1) * (a[before_a + i] - b[before_b + i]) ^ 2;
        END LOOP;
        distance := distance + sqrt(squares);
        before_a := before_a + reel._layout_length(a, channel);
        before_b := before_b + reel._layout_length(b, channel);
    END LOOP;
    RETURN distance;
END
$$;
COMMENT ON FUNCTION reel.color_layout_distance IS 'The MPEG-7 distance of two color layouts, over the coefficients that both have.';
