-- readable_among --
SELECT id FROM ({access.readable}) u WHERE id = ANY(%(units)s::bigint[])

-- shared --
EXISTS (SELECT FROM team_audiences WHERE team_id = u.team_id AND audience_id = u.audience_id)

-- shown --
-- Of a claim or a mention.
standing = ANY(%(standings)s::text[]) AND {access.said}

-- counted --
-- A page outlasts a superseded claim, since the correction is shown on it.
standing = ANY(%(standings)s::text[] || '{superseded}')

-- overruled --
-- Whether a claim of unit u lost a conflict to a message. Its page then stays, since chat has no page of its own.
(
    SELECT true FROM claims c JOIN reviews lost ON lost.id = c.review_id
    JOIN reviews r ON r.item_id = ANY(lost.beside) AND r.verdict = 'approve' AND lost.item_id = ANY(r.beside)
    JOIN items i ON i.id = r.item_id AND i.kind = 'message' AND i.live AND i.audience_id IN ({access.audiences})
    WHERE c.unit_id = u.id AND c.standing = 'rejected' LIMIT 1
)

-- documents --
-- A description may repeat what a review has cut from the text.
SELECT s.unit_id, (CASE WHEN s.record ? 'description' AND (SELECT true FROM cuts WHERE unit_id = u.id LIMIT 1)
    THEN s.record - 'description' ELSE s.record END)::text AS record, s.withheld, {wiki_reader.shared} AS shared
FROM subjects s JOIN ({access.readable}) u ON u.id = s.unit_id
WHERE (s.record ? 'redirect' OR (SELECT true FROM claims WHERE unit_id = u.id AND {wiki_reader.counted} LIMIT 1) OR {wiki_reader.overruled})

-- wanted --
-- Each key is looked up alone: `&&` would compare every row with all of them.
unnest(%(keys)s::text[]) AS wanted (key)

-- subjects --
-- A document that a model has read has its page through its entities.
{wiki_reader.documents} AND NOT EXISTS (SELECT FROM entities WHERE unit_id = u.id)
    AND s.unit_id = ANY(ARRAY(SELECT unit_id FROM {wiki_reader.wanted} JOIN subjects ON keys @> ARRAY[wanted.key]))

-- referrers --
{wiki_reader.documents} AND s.unit_id = ANY(ARRAY(SELECT unit_id FROM {wiki_reader.wanted} JOIN subjects ON refers @> ARRAY[wanted.key]
    WHERE wanted.key <> ALL(withheld)))

-- stubs --
{wiki_reader.documents} AND s.record ? 'redirect' AND s.record->>'redirect' = ANY(%(keys)s::text[])

-- next_keys --
JOIN ({access.readable}) u ON u.id = unit_id WHERE key >= %(start)s ORDER BY key LIMIT %(limit)s

-- keys --
SELECT key FROM (
    (SELECT DISTINCT key FROM (SELECT unit_id, (record->>'key') COLLATE "C" AS key FROM subjects) s {wiki_reader.next_keys})
    UNION
    (SELECT DISTINCT key FROM (SELECT unit_id, key FROM mentions WHERE named) m {wiki_reader.next_keys})
    UNION
    (SELECT DISTINCT key FROM entities {wiki_reader.next_keys})
    UNION
    SELECT key FROM saved_answers WHERE team_id = %(team)s
    UNION
    SELECT %(overview)s
) AS candidates
WHERE key >= %(start)s ORDER BY key LIMIT %(limit)s

-- claims --
SELECT c.unit_id, c.record::text FROM claims c JOIN ({access.readable}) u ON u.id = c.unit_id
WHERE c.unit_id = ANY(%(units)s::bigint[]) AND {wiki_reader.shown} ORDER BY c.unit_id, c.position

-- mentioned_by --
SELECT m.unit_id, json_agg(m.key) AS keys FROM mentions m JOIN ({access.readable}) u ON u.id = m.unit_id
WHERE m.unit_id = ANY(%(units)s::bigint[]) AND {wiki_reader.shown} GROUP BY 1

-- occurrences --
SELECT m.key, m.unit_id, m.position, m.weight, m.named FROM mentions m JOIN ({access.readable}) u ON u.id = m.unit_id
WHERE m.key = ANY(%(keys)s::text[]) AND m.position IS NOT NULL AND {wiki_reader.counted} AND {access.said}

-- mentions --
SELECT c.unit_id AS unit, c.position, c.record::text, c.standing = 'superseded' AS superseded, {wiki_reader.shared} AS shared,
    ARRAY(SELECT key FROM mentions WHERE unit_id = c.unit_id AND position = c.position AND voice <> 'document' AND weight > 0) AS keys,
    (SELECT record->>'key' FROM subjects WHERE unit_id = c.unit_id) AS home
FROM unnest(%(units)s::bigint[], %(positions)s::integer[]) AS found (unit_id, position)
JOIN claims c USING (unit_id, position)
JOIN ({access.readable}) u ON u.id = c.unit_id

-- keys_at --
SELECT s.record->>'key' AS key FROM subjects s JOIN ({access.readable}) u ON u.id = s.unit_id
WHERE s.unit_id = %(unit)s
UNION
SELECT m.key FROM mentions m JOIN claims c USING (unit_id, position) JOIN ({access.readable}) u ON u.id = m.unit_id
WHERE m.unit_id = %(unit)s AND m.voice <> 'document' AND (c.record->'evidence'->'rendition')::bigint = %(rendition)s

-- any_entities --
SELECT EXISTS (SELECT FROM entities)

-- entities --
SELECT e.unit_id, e.position, e.record::text, e.withheld, {wiki_reader.shared} AS shared,
    ARRAY(SELECT position FROM claims WHERE unit_id = u.id AND NOT {wiki_reader.counted}) AS uncounted,
    e.record ? 'main' AND {wiki_reader.overruled} AS overruled
FROM entities e JOIN ({access.readable}) u ON u.id = e.unit_id
WHERE e.keys && %(keys)s::text[] OR e.unit_id = ANY(%(units)s::bigint[])

-- has_claim --
-- Whether a claim that readers get is about entity e.
EXISTS (
    SELECT FROM claims WHERE unit_id = e.unit_id AND standing IN ('open', 'approved')
        AND e.record->'placements' @> jsonb_build_array(jsonb_build_object('position', position)))

-- prominent --
-- Of each type, the names with the most claims that the whole team can read.
SELECT key FROM (
    SELECT e.key, row_number() OVER (
        PARTITION BY e.record->>'type' ORDER BY sum(jsonb_array_length(e.record->'placements')) DESC, e.key) AS place
    FROM entities e JOIN ({access.readable}) u ON u.id = e.unit_id
    WHERE e.record->>'type' = ANY(%(types)s::text[]) AND {wiki_reader.shared}
    GROUP BY e.record->>'type', e.key
) AS ranked WHERE place <= %(most)s

-- links --
SELECT l.* FROM links l
WHERE l.kind = %(kind)s AND l.relation <> 'unrelated' AND (%(employee)s OR NOT l.pooled)
    AND (l.one_unit = ANY(%(units)s::bigint[]) OR l.other_unit = ANY(%(units)s::bigint[]))
    AND l.one_unit IN (SELECT id FROM ({access.readable}) u) AND l.other_unit IN (SELECT id FROM ({access.readable}) u)
ORDER BY 2, 3, 4, 5

-- stored_claims --
SELECT c.unit_id, c.position, c.record::text, u.team_id, {wiki_reader.shared} AS shared
FROM claims c JOIN ({access.readable}) u ON u.id = c.unit_id
WHERE {wiki_reader.shown}

-- claims_at --
{wiki_reader.stored_claims} AND (c.unit_id, c.position) IN (SELECT * FROM unnest(%(units)s::bigint[], %(positions)s::integer[]))

-- claims_in --
{wiki_reader.stored_claims} AND c.unit_id = ANY(%(units)s::bigint[]) ORDER BY c.unit_id, c.position

-- saved --
-- For whoever can read all that its prompts held, for as long as every revision that it cites is current.
SELECT s.record::text,
    bool_and(EXISTS (SELECT FROM team_audiences WHERE team_id = s.team_id AND audience_id = i.audience_id)) AS shared
FROM saved_answers s JOIN ({access.items_of}) i ON i.rendition_id = ANY(s.renditions)
WHERE s.team_id = %(team)s AND s.key = ANY(%(keys)s::text[]) AND NOT %(outbound)s
    AND (%(as_of)s::date IS NULL OR s.at::date <= %(as_of)s::date)
    AND NOT EXISTS (SELECT FROM jsonb_array_elements(s.record->'citations') AS quote WHERE {wiki_reader.is_cut})
GROUP BY s.id
HAVING bool_and(i.audience_id IN ({access.audiences}) AND (i.rendition_id <> ALL(s.cited) OR (i.revision_id = i.head_id
    AND EXISTS (SELECT FROM unit_items WHERE rendition_id = i.rendition_id))))

-- is_cut --
({descriptions.is_gone} OR EXISTS (
    SELECT FROM cuts WHERE rendition_id = (quote->'rendition')::bigint
        AND span && int4range((quote->'start')::integer, (quote->'start')::integer + length(quote->>'quote'))))

-- any_cut --
SELECT EXISTS (SELECT FROM jsonb_array_elements(%(quotes)s::jsonb) AS quote WHERE {wiki_reader.is_cut})

-- approvals --
-- All the claims of the units that hold one of these parsed texts and an approval in force.
SELECT c.record::text, r.reviewer, {claim_queue.is_named} AS named, (r.at AT TIME ZONE 'UTC')::date AS day, (r.until AT TIME ZONE 'UTC')::date AS until
FROM claims c JOIN ({access.readable}) u ON u.id = c.unit_id
LEFT JOIN reviews r ON r.id = c.review_id AND c.state = 'approved' AND r.until > now()
WHERE {claim_queue.standing} = ANY(%(standings)s::text[]) AND {access.said} AND c.unit_id IN (
    SELECT unit_id FROM unit_items m WHERE rendition_id = ANY(%(renditions)s::bigint[])
        AND EXISTS (SELECT FROM claims WHERE unit_id = m.unit_id AND review_id IS NOT NULL AND state = 'approved'))

-- on_page --
-- Whether claim c belongs on the page with these units, keys and placements, whatever was decided about it.
(c.unit_id = ANY(%(units)s::bigint[])
    OR (c.unit_id, c.position) IN (
        SELECT * FROM unnest(%(placed_in)s::bigint[], %(placed_at)s::integer[])
        UNION ALL SELECT unit_id, position FROM mentions WHERE key = ANY(%(keys)s::text[])))

-- corrections --
-- Those of the page's documents and messages, of the claims that stood on it, and of those corrections in turn.
WITH RECURSIVE successions AS (
    SELECT c.*, r.successor, r.item_id FROM reviews r JOIN claims c ON c.review_id = r.id WHERE r.successor IS NOT NULL
), found AS (
    SELECT i.id FROM units u JOIN items i ON i.anchor_id = u.item_id WHERE u.id = ANY(%(units)s::bigint[])
    UNION
    SELECT i.id FROM items i JOIN items said ON said.id = i.anchor_id AND said.kind = 'message'
    JOIN unit_items m ON m.item_id = said.id
    JOIN claims c ON c.unit_id = m.unit_id AND (c.record->'evidence'->'rendition')::bigint = m.rendition_id WHERE {wiki_reader.on_page}
    UNION
    SELECT successor FROM successions c WHERE {wiki_reader.on_page}
    UNION
    SELECT s.successor FROM found JOIN successions s ON s.item_id = found.id
)
{wiki_reader.stored_claims} AND c.unit_id IN (SELECT id FROM units WHERE item_id IN (TABLE found))

-- rules --
SELECT old_before, ARRAY(SELECT type FROM draft_rules WHERE team_id = t.id OR team_id IS NULL) AS drafted,
    EXISTS (SELECT FROM items WHERE anchor_id IS NOT NULL) AS corrected,
    (SELECT coalesce(jsonb_agg(to_jsonb(m) - 'team_id' ORDER BY id), '[]') FROM merges m WHERE team_id = t.id) AS merges,
    EXISTS (SELECT FROM reviews WHERE verdict = 'approve') AS approved
FROM teams t WHERE id = %(team)s
