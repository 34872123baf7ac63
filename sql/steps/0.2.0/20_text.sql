CREATE TYPE reel._phrase_classifier AS (weights real[], bias double precision, negative boolean);
COMMENT ON TYPE reel._phrase_classifier IS 'The log-odds that a keyframe shows a phrase are the inner product of its embedding and the weights, plus the bias.';
