CREATE OR REPLACE FUNCTION reel.dominant_color(image bytea) RETURNS reel.dominant_colors
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.color.examples import dominant_color_of
return dominant_color_of(image)
$$;
COMMENT ON FUNCTION reel.dominant_color IS 'The MPEG-7 dominant colors of an image file.';

CREATE OR REPLACE FUNCTION reel._linear_light(level double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN level <= 20 THEN 0.0008715 * level ELSE ((level + 25.245) / 280.245) ^ 2.22 END;
COMMENT ON FUNCTION reel._linear_light IS 'The reference software''s light for a channel value from 0 to 255.';

CREATE OR REPLACE FUNCTION reel._color_mixture(descriptor reel.dominant_colors) RETURNS double precision[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    mixture double precision[];
    total double precision := 0;
    r double precision; g double precision; b double precision;
    x double precision; y double precision; z double precision;
    light double precision;
    n double precision;
BEGIN
    FOR i IN 1..cardinality(descriptor.percentages) LOOP
        total := total + descriptor.percentages[i] + 0.5::double precision;
    END LOOP;
    FOR i IN 1..cardinality(descriptor.percentages) LOOP
        r := reel._linear_light(8 * descriptor.colors[i][1]);
        g := reel._linear_light(8 * descriptor.colors[i][2]);
        b := reel._linear_light(8 * descriptor.colors[i][3]);
        x := 0.412453 * r + 0.357580 * g + 0.180423 * b;
        y := 0.212671 * r + 0.715160 * g + 0.072169 * b;
        z := 0.019334 * r + 0.119193 * g + 0.950227 * b;
        light := CASE WHEN y > 0.008856 THEN 116 * cbrt(y) - 16 ELSE 903.3 * y END;
        n := greatest(x + 15 * y + 3 * z, 1e-30);
        mixture := mixture || ARRAY[[
            (descriptor.percentages[i] + 0.5::double precision) / total,
            light, 13 * light * (4 * x / n - 3.928 / 19.531), 13 * light * (9 * y / n - 9 / 19.531),
            60 + 30 * descriptor.variances[i][1], 60 + 30 * descriptor.variances[i][2], 60 + 30 * descriptor.variances[i][3]
        ]];
    END LOOP;
    RETURN mixture;
END
$$;
COMMENT ON FUNCTION reel._color_mixture IS 'For each color of a descriptor: its weight, its L, u and v, and their variances.';

CREATE OR REPLACE FUNCTION reel._color_overlap(a double precision[], b double precision[], kernel text)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    p double precision[];
    q double precision[];
    d double precision;
    similarity double precision;
    total double precision := 0;
BEGIN
    FOREACH p SLICE 1 IN ARRAY a LOOP
        FOREACH q SLICE 1 IN ARRAY b LOOP
            d := sqrt((p[2] - q[2]) ^ 2 + (p[3] - q[3]) ^ 2 + (p[4] - q[4]) ^ 2);
            similarity := CASE kernel
                WHEN 'askey' THEN greatest(0, 1 - d / 60) ^ 2
                WHEN 'mpeg7' THEN CASE WHEN d < sqrt(255) THEN 1 - d / (1.2 * sqrt(255)) ELSE 0 END
                WHEN 'gauss' THEN
                    exp(-((p[2] - q[2]) ^ 2 / (p[5] + q[5]) + (p[3] - q[3]) ^ 2 / (p[6] + q[6])
                          + (p[4] - q[4]) ^ 2 / (p[7] + q[7])) / 2)
                    / sqrt((2 * pi()) ^ 3 * (p[5] + q[5]) * (p[6] + q[6]) * (p[7] + q[7]))
            END;
            total := total + p[1] * q[1] * similarity;
        END LOOP;
    END LOOP;
    RETURN total;
END
$$;
COMMENT ON FUNCTION reel._color_overlap IS 'The expected similarity of a color drawn from each of two mixtures.';

CREATE OR REPLACE FUNCTION reel._color_discrepancy(a double precision[], b double precision[], kernel text)
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(0, reel._color_overlap(a, a, kernel) + reel._color_overlap(b, b, kernel) - 2 * reel._color_overlap(a, b, kernel));
COMMENT ON FUNCTION reel._color_discrepancy IS 'The squared distance of two mixtures under a positive-definite kernel.';

CREATE OR REPLACE FUNCTION reel.dominant_color_distance(a reel.dominant_colors, b reel.dominant_colors)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    p CONSTANT double precision[] := reel._color_mixture(a);
    q CONSTANT double precision[] := reel._color_mixture(b);
BEGIN
    RETURN sqrt(reel._color_discrepancy(p, q, 'askey'));
END
$$;
COMMENT ON FUNCTION reel.dominant_color_distance IS
    'The distance that searches use: a metric on the colors and their shares, from 0 to the square root of 2.';

CREATE OR REPLACE FUNCTION reel.dominant_color_distance_mpeg7(
    a reel.dominant_colors, b reel.dominant_colors, coherency boolean DEFAULT false, variances boolean DEFAULT false
) RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    p CONSTANT double precision[] := reel._color_mixture(a);
    q CONSTANT double precision[] := reel._color_mixture(b);
    coherency_weight CONSTANT double precision := CASE WHEN variances THEN 0.6 ELSE 0.3 END;
    color double precision[];
    distance double precision;
BEGIN
    IF variances THEN
        distance := reel._color_discrepancy(p, q, 'gauss');
    ELSE
        distance := -2 * reel._color_overlap(p, q, 'mpeg7');
        FOREACH color SLICE 1 IN ARRAY p || q LOOP
            distance := distance + color[1] ^ 2;
        END LOOP;
        distance := CASE WHEN distance > 1e-7 THEN sqrt(distance) ELSE 0 END;
    END IF;
    IF coherency AND a.spatial_coherency > 0 AND b.spatial_coherency > 0 THEN
        RETURN distance * (1 - coherency_weight + coherency_weight * abs(a.spatial_coherency - b.spatial_coherency) / 31);
    END IF;
    RETURN distance;
END
$$;
COMMENT ON FUNCTION reel.dominant_color_distance_mpeg7 IS
    'MPEG-7''s own distance, optionally with spatial coherency or in its form with variances. It is not a metric.';
