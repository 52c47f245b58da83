-- copy --
COPY definitions (passage_id, unit_id, key, other_key, rendition_id, span, said, record) FROM STDIN

-- is_shown --
-- Whether the reader may see the definition k. No review or draft rule may have cut its text.
{access.said} AND {access.is_readable}
    AND NOT EXISTS (SELECT FROM cuts c WHERE c.unit_id = k.unit_id AND c.rendition_id = k.rendition_id AND c.span && k.span)
    AND (SELECT whole IS NULL OR record->'pieces' <> '[]' FROM passages WHERE id = k.passage_id)

-- naming --
-- One readable definition for each pair of names that these keys lead to, directly or through one more name.
WITH near AS (
    SELECT unnest(%(keys)s::text[]) COLLATE "C" AS key
    UNION SELECT other_key FROM definitions WHERE key = ANY(%(keys)s::text[])
    UNION SELECT key FROM definitions WHERE other_key = ANY(%(keys)s::text[])
), pairs AS (
    SELECT DISTINCT key, other_key FROM definitions
    WHERE other_key IS NOT NULL AND (key = ANY(ARRAY(TABLE near)) OR other_key = ANY(ARRAY(TABLE near)))
)
SELECT shown.* FROM pairs, LATERAL (
    SELECT passage_id, unit_id, record::text FROM (
        SELECT * FROM definitions d WHERE d.key = pairs.key AND d.other_key = pairs.other_key
        ORDER BY said NULLS FIRST, record #>> '{evidence,source,path}', lower(span), passage_id OFFSET 0
    ) k WHERE {definitions.is_shown} LIMIT 1
) shown ORDER BY key, other_key

-- readable --
SELECT passage_id, unit_id, record::text FROM definitions k WHERE {definitions.is_shown}
ORDER BY key, said NULLS FIRST, record #>> '{evidence,source,path}', lower(span)

-- at_least --
SELECT count(*) = %(count)s FROM (
    SELECT DISTINCT key FROM (SELECT * FROM definitions ORDER BY key OFFSET 0) k
    WHERE {definitions.is_shown} AND (NOT %(shared)s OR (
        SELECT true FROM units u JOIN items i ON i.id = u.item_id
        JOIN team_audiences t ON t.team_id = u.team_id AND t.audience_id = i.audience_id WHERE u.id = k.unit_id LIMIT 1))
    LIMIT %(count)s
) found
