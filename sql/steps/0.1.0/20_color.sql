-- The types are not named as the functions that make them: PostgreSQL would take a call with a literal for a cast.

CREATE DOMAIN reel.color_layout_codes AS smallint[]
    CONSTRAINT "has 12, 33, 120 or 192 codes" CHECK (
        VALUE IS NULL OR coalesce(array_dims(VALUE) IN ('[1:12]', '[1:33]', '[1:120]', '[1:192]'), false))
    CONSTRAINT "has first codes from 0 to 63 and others from 0 to 31" CHECK (VALUE IS NULL OR (
        0 <= ALL (VALUE) AND 63 >= ALL (VALUE) AND 31 >= ALL (CASE array_dims(VALUE)
            WHEN '[1:12]' THEN VALUE[2:6] || VALUE[8:9] || VALUE[11:]
            WHEN '[1:33]' THEN VALUE[2:21] || VALUE[23:27] || VALUE[29:]
            WHEN '[1:120]' THEN VALUE[2:64] || VALUE[66:92] || VALUE[94:]
            WHEN '[1:192]' THEN VALUE[2:64] || VALUE[66:128] || VALUE[130:]
            ELSE '{}' END)) IS TRUE);
COMMENT ON DOMAIN reel.color_layout_codes IS
    'An MPEG-7 color layout: the codes of Y, then Cb, then Cr. There are 6+3+3, 21+6+6, 64+28+28 or 64+64+64.';

CREATE TYPE reel._dominant_colors AS (
    percentages smallint[],
    colors smallint[],
    variances smallint[],
    spatial_coherency smallint
);
COMMENT ON TYPE reel._dominant_colors IS 'The fields of reel.dominant_colors, unchecked.';

-- A row whose fields are all NULL "IS NULL" too, so num_nulls tells it from no value.
CREATE DOMAIN reel.dominant_colors AS reel._dominant_colors
    CONSTRAINT "has 1 to 8 percentages from 1 to 31" CHECK (num_nulls(VALUE) = 1 OR (
        array_dims((VALUE).percentages) ~ '^\[1:[1-8]\]$'
        AND 1 <= ALL ((VALUE).percentages) AND 31 >= ALL ((VALUE).percentages)) IS TRUE)
    CONSTRAINT "has percentages that sum to at most 31" CHECK (31 >=
        (VALUE).percentages[1]::integer + coalesce((VALUE).percentages[2], 0) + coalesce((VALUE).percentages[3], 0)
        + coalesce((VALUE).percentages[4], 0) + coalesce((VALUE).percentages[5], 0) + coalesce((VALUE).percentages[6], 0)
        + coalesce((VALUE).percentages[7], 0) + coalesce((VALUE).percentages[8], 0))
    CONSTRAINT "has red, green and blue from 0 to 31 for each percentage" CHECK (num_nulls(VALUE) = 1 OR (
        array_dims((VALUE).colors) = array_dims((VALUE).percentages) || '[1:3]'
        AND 0 <= ALL ((VALUE).colors) AND 31 >= ALL ((VALUE).colors)) IS TRUE)
    CONSTRAINT "has three variances of 0 or 1 for each percentage" CHECK (num_nulls(VALUE) = 1 OR (
        array_dims((VALUE).variances) = array_dims((VALUE).percentages) || '[1:3]'
        AND (VALUE).variances <@ '{0,1}') IS TRUE)
    CONSTRAINT "has a spatial coherency from 0 to 31" CHECK (num_nulls(VALUE) = 1 OR (
        (VALUE).spatial_coherency BETWEEN 0 AND 31) IS TRUE);
COMMENT ON DOMAIN reel.dominant_colors IS
    'An MPEG-7 dominant color descriptor: percentages in 32nds, RGB in steps of 8, variance bits for Luv, and coherency.';

CREATE TYPE reel._weighted_color AS (
    weight double precision,
    l double precision,
    u double precision,
    v double precision,
    var_l double precision,
    var_u double precision,
    var_v double precision
);
COMMENT ON TYPE reel._weighted_color IS 'One dominant color, as the distances see it.';
