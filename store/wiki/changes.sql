-- is_imported --
-- Whether revision r came with the first sync of the first source that had its item.
coalesce((
    SELECT s.kind <> 'uploads' AND coalesce(r.id <= f.last_revision, true)
    FROM sightings g JOIN sources s ON s.id = g.source_id LEFT JOIN first_imports f ON f.source_id = s.id
    WHERE g.item_id = r.item_id ORDER BY s.id LIMIT 1), false)

-- seen_in_period --
r.observed_at >= %(start)s::date AND r.observed_at < %(end)s::date + 1

-- files --
-- Every kept revision of the reader's files that have one which counts from the period, or was seen in it.
WITH touched AS (
    SELECT item_id FROM units WHERE since BETWEEN %(start)s AND %(end)s
    UNION
    SELECT item_id FROM revisions r WHERE {changes.seen_in_period}
), files AS (
    SELECT own.item_id, own.team_id, i.origin = %(corrections)s AS is_correction, {changes.is_imported} AS is_imported,
        r.observed_at::date AS first_seen,
        ARRAY(
            SELECT unnest(s.keys) FROM units home JOIN subjects s ON s.unit_id = home.id
            WHERE home.item_id = coalesce(i.anchor_id, i.id) AND home.until IS NULL) AS keys,
        EXISTS (SELECT FROM subjects WHERE unit_id = own.id AND record ? 'redirect') AS is_redirect
    FROM ({filters.units}) u JOIN units own ON own.id = u.id JOIN items i ON i.id = own.item_id AND i.kind = 'file'
    JOIN revisions r ON r.item_id = i.id AND r.number = 1
    WHERE own.item_id IN (TABLE touched)
        AND (%(path)s::text IS NULL OR EXISTS (SELECT FROM {source_texts.first_piece} WHERE {filters.matches}))
)
SELECT f.*, u.id AS unit, u.since, u.stated, r.observed_at::date AS seen, octet_length(n.text) AS size,
    u.until IS NULL OR u.id IN (SELECT id FROM ({source_texts.earlier}) e WHERE e.item_id = f.item_id) AS is_open,
    EXISTS (
        SELECT FROM revisions old JOIN revision_contents c ON c.revision_id = old.id
        WHERE old.item_id = r.item_id AND old.id < r.id
            AND c.blob <> (SELECT blob FROM revision_contents WHERE revision_id = r.id)) AS is_edit,
    (SELECT piece::text FROM {source_texts.first_piece}) AS opening
FROM files f JOIN units u ON u.item_id = f.item_id JOIN unit_items m ON m.unit_id = u.id
JOIN renditions n ON n.id = m.rendition_id JOIN revisions r ON r.id = n.revision_id
-- This spares reading the rest of a large import.
WHERE NOT (f.is_imported AND NOT f.is_correction AND r.number = 1 AND u.until IS NULL AND u.stated IS NULL)
ORDER BY f.item_id, r.id

-- text_size --
SELECT coalesce(sum(octet_length(text)), 0) FROM unit_items JOIN renditions ON id = rendition_id WHERE unit_id = %(unit)s

-- imported --
SELECT count(*) FROM ({access.readable}) u JOIN units own ON own.id = u.id JOIN subjects s ON s.unit_id = u.id
JOIN revisions r ON r.item_id = own.item_id AND r.number = 1
WHERE {changes.seen_in_period} AND {changes.is_imported} AND NOT s.record ? 'redirect'

-- deleted --
-- Only files that were deleted at their origin, and that the reader could read then and could read now.
SELECT r.observed_at::date AS day, count(*) AS count
FROM revisions r JOIN items i ON i.head_id = r.id AND i.id = r.item_id
JOIN revisions last ON last.item_id = i.id AND last.number = r.number - 1 JOIN past_readers p ON p.revision_id = last.id
WHERE {changes.seen_in_period} AND NOT i.live AND i.kind = 'file' AND i.origin <> %(corrections)s AND i.team_id = %(team)s
    AND i.audience_id IN ({access.audiences}) AND %(within)s::bigint[] IS NULL
    AND (%(whole_past)s OR was_among(p.principals, %(principals)s::text[]))
    AND i.public_id NOT IN ({current_revisions.withheld})
    -- An erased revision has no parsed text, and a file that could not be read had no page.
    AND EXISTS (SELECT FROM renditions WHERE revision_id = last.id AND error IS NULL)
    AND EXISTS (
        SELECT FROM sightings g JOIN sources s ON s.id = g.source_id WHERE g.item_id = i.id AND s.removed_at IS NULL)
GROUP BY 1

-- discussed --
-- The keys that chat stated something about, with the last day on which it did. Few of them have a page.
WITH said AS (
    SELECT c.unit_id, c.position, c.said FROM claims c JOIN ({access.readable}) u ON u.id = c.unit_id
    WHERE c.said BETWEEN %(start)s AND %(end)s AND c.standing IN ('open', 'approved')
), mentioned AS (
    SELECT m.key, max(s.said) AS day FROM said s JOIN mentions m USING (unit_id, position) GROUP BY 1
)
SELECT key, max(day) AS day FROM (
    SELECT * FROM mentioned m WHERE EXISTS (SELECT FROM mentions WHERE key = m.key AND named)
        OR m.key IN (SELECT unnest(keys) COLLATE "C" FROM subjects)
    UNION ALL
    SELECT e.key, s.said FROM said s JOIN entities e USING (unit_id)
    WHERE e.record->'placements' @> jsonb_build_array(jsonb_build_object('position', s.position))
) found GROUP BY key

-- correcting --
-- The reader's documents and threads that may have corrected a claim in the period.
SELECT DISTINCT k.unit_id FROM (
    SELECT CASE relation WHEN 'corrects' THEN one_unit ELSE other_unit END AS unit_id FROM links
    WHERE kind = 'claim' AND relation IN ('corrects', 'corrected')
) k WHERE {access.is_readable} AND EXISTS (
    SELECT FROM claims c JOIN units u ON u.id = c.unit_id
    WHERE c.unit_id = k.unit_id AND coalesce(c.said, u.since) BETWEEN %(start)s AND %(end)s)

-- advance_digest --
INSERT INTO digest_weeks AS d VALUES (%(team)s, %(week)s)
ON CONFLICT (team_id) DO UPDATE SET week = excluded.week WHERE d.week <> excluded.week

-- any_in_period --
SELECT EXISTS (
    SELECT FROM units u JOIN unit_items m ON m.unit_id = u.id JOIN items i ON i.id = m.item_id
    WHERE u.id = ANY(%(units)s::bigint[]) AND (
        u.since BETWEEN %(start)s AND %(end)s OR to_timestamp(i.ts)::date BETWEEN %(start)s AND %(end)s
        OR EXISTS (SELECT FROM revisions r WHERE r.item_id = i.id AND {changes.seen_in_period})))

-- conversations --
-- The reader's threads with a message in the period, if they began at most a month before it.
SELECT u.id FROM ({access.readable}) u JOIN units own ON own.id = u.id JOIN items i ON i.id = own.item_id
WHERE i.kind = 'message' AND %(start)s::date - 31 <= own.since AND own.since <= %(end)s AND EXISTS (
    SELECT FROM unit_items m JOIN items said ON said.id = m.item_id
    WHERE m.unit_id = u.id AND to_timestamp(said.ts)::date BETWEEN %(start)s AND %(end)s)

-- digest_names --
SELECT EXISTS (SELECT FROM pages WHERE team_id = %(team)s AND key = %(key)s AND consulted && %(keys)s::text[])
