CREATE OR REPLACE FUNCTION reel.dominant_color(image bytea) RETURNS reel.dominant_colors
LANGUAGE plpython3u IMMUTABLE STRICT PARALLEL SAFE COST 100000 SET search_path = pg_catalog, pg_temp AS $$
from pgreel_extension.in_server import call
from pgreel_extension.color.examples import dominant_color_of
return call(dominant_color_of, image)
$$;
COMMENT ON FUNCTION reel.dominant_color IS 'The MPEG-7 dominant colors of an image file.';

CREATE OR REPLACE FUNCTION reel._color_mixture(descriptor reel.dominant_colors) RETURNS reel._weighted_color[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    percentages CONSTANT double precision[] := descriptor.percentages;
    colors CONSTANT double precision[] := descriptor.colors;
    variances CONSTANT double precision[] := descriptor.variances;
    mixture reel._weighted_color[];
    total double precision := 0;
    linear double precision[];
    level double precision;
    x double precision;
    y double precision;
    n double precision;
    l double precision;
BEGIN
    FOR i IN 1..cardinality(percentages) LOOP
        total := total + percentages[i] + 0.5;
    END LOOP;
    FOR i IN 1..cardinality(percentages) LOOP
        FOR channel IN 1..3 LOOP
            level := 8 * colors[i][channel];
            linear[channel] := CASE WHEN level <= 20 THEN 0.0008715 * level ELSE ((level + 25.245) / 280.245) ^ 2.22 END;
        END LOOP;
        x := 0.412453 * linear[1] + 0.357580 * linear[2] + 0.180423 * linear[3];
        y := 0.212671 * linear[1] + 0.715160 * linear[2] + 0.072169 * linear[3];
        n := greatest(x + 15 * y + 3 * (0.019334 * linear[1] + 0.119193 * linear[2] + 0.950227 * linear[3]), 1e-30);
        l := CASE WHEN y > 0.008856 THEN 116 * cbrt(y) - 16 ELSE 903.3 * y END;
        mixture[i] := (
            (percentages[i] + 0.5) / total, l, 13 * l * (4 * x / n - 3.928 / 19.531), 13 * l * (9 * y / n - 9 / 19.531),
            60 + 30 * variances[i][1], 60 + 30 * variances[i][2], 60 + 30 * variances[i][3])::reel._weighted_color;
    END LOOP;
    RETURN mixture;
END
$$;
COMMENT ON FUNCTION reel._color_mixture IS 'A descriptor''s colors in the reference software''s Luv, with weights that sum to 1.';

CREATE OR REPLACE FUNCTION reel._color_overlap(a reel._weighted_color[], b reel._weighted_color[], kernel text)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    p reel._weighted_color;
    q reel._weighted_color;
    d double precision;
    total double precision := 0;
BEGIN
    FOREACH p IN ARRAY a LOOP
        FOREACH q IN ARRAY b LOOP
            d := sqrt((p.l - q.l) * (p.l - q.l) + (p.u - q.u) * (p.u - q.u) + (p.v - q.v) * (p.v - q.v));
            total := total + p.weight * q.weight * CASE kernel
                WHEN 'askey' THEN CASE WHEN d < 60 THEN (1 - d / 60) * (1 - d / 60) ELSE 0 END
                WHEN 'mpeg7' THEN CASE WHEN d < sqrt(255) THEN 1 - d / (1.2 * sqrt(255)) ELSE 0 END
                WHEN 'gauss' THEN
                    exp(-((p.l - q.l) ^ 2 / (p.var_l + q.var_l) + (p.u - q.u) ^ 2 / (p.var_u + q.var_u)
                          + (p.v - q.v) ^ 2 / (p.var_v + q.var_v)) / 2)
                    / sqrt((2 * pi()) ^ 3 * (p.var_l + q.var_l) * (p.var_u + q.var_u) * (p.var_v + q.var_v))
            END;
        END LOOP;
    END LOOP;
    RETURN total;
END
$$;
COMMENT ON FUNCTION reel._color_overlap IS 'The expected similarity of a color drawn from each of two mixtures.';

CREATE OR REPLACE FUNCTION reel._color_discrepancy(a reel._weighted_color[], b reel._weighted_color[], kernel text)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN greatest(0, reel._color_overlap(a, a, kernel) + reel._color_overlap(b, b, kernel) - 2 * reel._color_overlap(a, b, kernel));
END
$$;
COMMENT ON FUNCTION reel._color_discrepancy IS 'The squared distance of two mixtures under a positive-definite kernel.';

CREATE OR REPLACE FUNCTION reel.dominant_color_distance(a reel.dominant_colors, b reel.dominant_colors)
RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN sqrt(reel._color_discrepancy(reel._color_mixture(a), reel._color_mixture(b), 'askey'));
END
$$;
COMMENT ON FUNCTION reel.dominant_color_distance IS
    'The distance that searches use: a metric on the colors and their shares, from 0 to the square root of 2.';

CREATE OR REPLACE FUNCTION reel.dominant_color_distance_mpeg7(
    a reel.dominant_colors, b reel.dominant_colors, coherency boolean DEFAULT false, variances boolean DEFAULT false
) RETURNS double precision
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    p CONSTANT reel._weighted_color[] := reel._color_mixture(a);
    q CONSTANT reel._weighted_color[] := reel._color_mixture(b);
    coherency_weight CONSTANT double precision := CASE WHEN variances THEN 0.6 ELSE 0.3 END;
    color reel._weighted_color;
    distance double precision;
BEGIN
    IF variances THEN
        distance := reel._color_discrepancy(p, q, 'gauss');
    ELSE
        distance := -2 * reel._color_overlap(p, q, 'mpeg7');
        FOREACH color IN ARRAY p || q LOOP
            distance := distance + color.weight ^ 2;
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
