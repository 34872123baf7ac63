CREATE OR REPLACE VIEW reel.hidden_collections AS
SELECT name AS collection,
       ARRAY(SELECT CASE WHEN role::oid = 0 THEN 'public' ELSE pg_get_userbyid(role)::text END
             FROM unnest(hidden_from) role ORDER BY 1) AS hidden_from,
       ARRAY(SELECT pg_get_userbyid(role)::text FROM unnest(revealed_to) role ORDER BY 1) AS revealed_to
FROM reel.collections WHERE hidden_from IS NOT NULL;

COMMENT ON VIEW reel.hidden_collections IS 'The collections that reel.hide_collection hides, from whom, and with which exceptions.';
