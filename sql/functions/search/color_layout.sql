CREATE OR REPLACE FUNCTION reel.color_layout(image bytea, luma integer DEFAULT 6, chroma integer DEFAULT 3)
RETURNS reel.color_layout_codes
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.color.examples import layout_of
return call(layout_of, image, luma, chroma)
$$;
COMMENT ON FUNCTION reel.color_layout(bytea, integer, integer) IS
    'The MPEG-7 color layout of an image file. The numbers of coefficients are 6 and 3, 21 and 6, 64 and 28, or 64 and 64.';

CREATE OR REPLACE FUNCTION reel.color_layout_distance(a reel.color_layout_codes, b reel.color_layout_codes)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    weights CONSTANT integer[] := '{{2,2,2},{2,1,1},{4,2,2}}';
    sizes CONSTANT integer[] := '{12,33,120,192}';
    lengths CONSTANT integer[] := '{{6,3,3},{21,6,6},{64,28,28},{64,64,64}}';
    form_a CONSTANT integer := array_position(sizes, cardinality(a));
    form_b CONSTANT integer := array_position(sizes, cardinality(b));
    before_a integer := 0;
    before_b integer := 0;
    squares double precision;
    distance double precision := 0;
BEGIN
    FOR channel IN 1..3 LOOP
        squares := 0;
        FOR i IN 1..lengths[least(form_a, form_b)][channel] LOOP
            squares := squares + coalesce(weights[channel][i], 1) * (a[before_a + i] - b[before_b + i]) ^ 2;
        END LOOP;
        distance := distance + sqrt(squares);
        before_a := before_a + lengths[form_a][channel];
        before_b := before_b + lengths[form_b][channel];
    END LOOP;
    RETURN distance;
END
$$;
COMMENT ON FUNCTION reel.color_layout_distance IS 'The MPEG-7 distance of two color layouts, over the coefficients that both have.';
