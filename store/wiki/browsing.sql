-- references --
-- For each readable unit, those of these keys that it links to, or names as more than a passing mention.
WITH readable AS MATERIALIZED ({access.readable})
SELECT unit_id AS unit, array_agg(DISTINCT key) AS keys FROM (
    SELECT unit_id, key FROM subjects, unnest(refers) AS key WHERE key <> ALL(withheld)
    UNION ALL
    SELECT unit_id, key FROM entities e WHERE {wiki_reader.has_claim}
    UNION ALL
    SELECT unit_id, key FROM mentions WHERE key = ANY(%(keys)s::text[]) AND named AND weight > 0
        AND standing IN ('open', 'approved')
) AS found
WHERE unit_id IN (SELECT id FROM readable) AND key = ANY(%(keys)s::text[]) GROUP BY unit_id

-- recent --
-- A file counts from when its revision was seen, and chat from when it was said.
WITH latest AS (
    SELECT u.team_id, i.kind, count(*) AS count, max(coalesce(to_timestamp(i.ts), r.observed_at)) AS at,
        (array_agg(i.id ORDER BY i.ts DESC))[1] AS item_id, (array_agg(u.id ORDER BY i.ts DESC))[1] AS unit
    FROM ({access.readable}) u JOIN unit_items m ON m.unit_id = u.id JOIN items i ON i.id = m.item_id
    JOIN revisions r ON r.id = i.head_id
    GROUP BY u.team_id, i.kind, CASE WHEN i.kind = 'file' THEN i.key ELSE i.origin END, floor(i.ts / 86400)
    ORDER BY at DESC, min(i.public_id) LIMIT %(limit)s
)
SELECT t.name AS team, l.team_id, l.at, l.kind, l.count, l.unit, i.public_id AS item, r.number AS revision,
    coalesce(s.record->>'name', '#' || (c.about->>'path')) AS title, coalesce(s.keys, '{}') AS keys
FROM latest l JOIN teams t ON t.id = l.team_id JOIN items i ON i.id = l.item_id JOIN revisions r ON r.id = i.head_id
JOIN revision_contents c ON c.revision_id = r.id LEFT JOIN subjects s ON s.unit_id = l.unit AND l.kind = 'file'
ORDER BY l.at DESC, i.public_id

-- days --
-- The latest days from which a revision of one of these items counts.
SELECT DISTINCT coalesce(to_timestamp(i.ts)::date, u.since) AS day
FROM items i JOIN unit_items m ON m.item_id = i.id JOIN units u ON u.id = m.unit_id
WHERE i.public_id = ANY(%(items)s::text[]) AND i.audience_id IN ({access.audiences})
    AND (u.until IS NULL OR {access.could_read})
ORDER BY day DESC LIMIT %(limit)s

-- cited --
-- Finds only a revision that is still part of a unit: the current one, or one that questions about the past can cite.
SELECT m.unit_id AS unit, n.id AS parsed_text, n.redactions, c.blob, i.kind, t.name AS team, r.number AS revision,
    c.about->>'path' AS path, c.about->>'url' AS url, c.about->>'media_type' AS media_type,
    coalesce(n.outline->'blocks'->0 ? 'page', false) AND NOT coalesce(n.outline->'made_with' ? 'password', false) AS drawable,
    r.id = i.head_id AS is_current, r.observed_at AS seen_at,
    CASE WHEN i.kind = 'file' THEN coalesce((SELECT record->>'name' FROM subjects WHERE unit_id = m.unit_id), c.about->>'path')
    END AS title
FROM items i JOIN teams t ON t.id = i.team_id JOIN unit_items m ON m.item_id = i.id JOIN renditions n ON n.id = m.rendition_id
JOIN revisions r ON r.id = n.revision_id JOIN revision_contents c ON c.revision_id = r.id
JOIN units u ON u.id = m.unit_id
WHERE i.public_id = %(item)s AND i.live AND i.audience_id IN ({access.audiences}) AND (u.until IS NULL OR {access.could_read})
    AND CASE WHEN %(revision)s = 0 THEN r.id = i.head_id ELSE r.number = %(revision)s END
ORDER BY n.id DESC LIMIT 1

-- members --
-- No access check is needed, because they all have the ACL of the item that was asked for.
SELECT m.rendition_id AS parsed_text, i.public_id AS item, r.number AS revision,
    c.about->>'author' AS author, c.about->>'authored_at' AS authored_at
FROM unit_items m JOIN items i ON i.id = m.item_id JOIN renditions n ON n.id = m.rendition_id
JOIN revision_contents c USING (revision_id) JOIN revisions r ON r.id = n.revision_id
WHERE m.unit_id = %(unit)s ORDER BY i.ts

-- rejects --
SELECT t.name AS team, CASE WHEN i.kind = 'message' THEN '#' ELSE '' END || (c.about->>'path') AS origin, r.record::text
FROM rejects r JOIN ({access.readable}) u ON u.id = r.unit_id JOIN teams t ON t.id = u.team_id
JOIN units own ON own.id = u.id JOIN items i ON i.id = own.item_id JOIN revision_contents c ON c.revision_id = i.head_id
ORDER BY 1, 2, r.unit_id, r.position

-- article_rejects --
-- These come from the pages in git. Team members may see them while those pages are up to date, since the pages then
-- hold only what every member can read.
SELECT t.name AS team, 'page ' || (a.record->>'title') AS origin, reject::text AS record
FROM articles a JOIN teams t ON t.id = a.team_id, jsonb_array_elements(a.record->'rejects') AS reject
WHERE a.record ? 'rejects' AND t.members && %(principals)s::text[] AND NOT EXISTS (SELECT FROM stale_keys WHERE team_id = t.id)
    AND NOT EXISTS (SELECT FROM team_audiences WHERE team_id = t.id AND audience_id NOT IN ({access.audiences}))
ORDER BY 1, 2, 3

-- units --
SELECT m.rendition_id, u.id, u.team_id FROM unit_items m JOIN ({access.readable}) u ON u.id = m.unit_id
WHERE m.rendition_id = ANY(%(renditions)s::bigint[])
