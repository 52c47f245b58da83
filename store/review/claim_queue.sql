-- superseded_by --
-- The units in which these corrections supersede a claim.
SELECT c.unit_id FROM reviews r, LATERAL (SELECT unit_id FROM claims WHERE review_id = r.id OFFSET 0) c
WHERE r.successor = ANY(%(items)s::bigint[])

-- standing --
-- Of claim c, which may be a picture's description.
coalesce(c.picture_standing, c.standing)

-- claims --
-- A conflict counts only for someone who can read its other side.
SELECT c.id, c.unit_id, c.position, c.record, {claim_queue.standing} AS standing, c.review_id, t.name AS team, u.team_id,
    CASE WHEN c.state = 'approved' AND r.until <= now() THEN 'lapsed' ELSE c.state END AS state,
    round(coalesce({claim_queue.recent_uses}, 0)) AS uses,
    d.slugs AS disputed_on, a.claim IS NOT NULL AS announced,
    CASE WHEN d.slugs IS NOT NULL OR a.claim IS NOT NULL THEN '{conflict}' ELSE '{}'::text[] END || c.risks
        || CASE WHEN coalesce(c.said, own.stated) < %(old_before)s THEN '{old}' ELSE '{}'::text[] END AS risks
FROM claims c JOIN ({access.readable}) u ON u.id = c.unit_id JOIN units own ON own.id = u.id JOIN teams t ON t.id = u.team_id
LEFT JOIN reviews r ON r.id = c.review_id LEFT JOIN item_uses w ON w.item_id = own.item_id
LEFT JOIN (SELECT DISTINCT unit_id, claim FROM ({announced_disputes.open}) a) a ON (a.unit_id, a.claim) = (c.unit_id, c.id)
LEFT JOIN (
    SELECT d.rendition_id, d.start, d.length, array_agg(DISTINCT d.slug) AS slugs
    FROM disputes d JOIN unit_items m ON m.rendition_id = d.rival JOIN ({access.readable}) u ON u.id = m.unit_id GROUP BY 1, 2, 3
) d ON d.rendition_id = (c.record->'evidence'->'rendition')::bigint AND d.start = (c.record->'evidence'->'start')::integer
    AND d.length = length(c.record->'evidence'->>'quote')

-- queue --
SELECT *, count(*) OVER () AS total FROM ({claim_queue.claims}) c
WHERE CASE WHEN %(state)s::text IS NULL THEN state IN ('unreviewed', 'flagged', 'lapsed') OR announced
    ELSE %(state)s IN (state, standing) END
ORDER BY (1 + ln(1 + uses)) * (1 + (
    SELECT coalesce(sum((%(weights)s::jsonb->>sign)::integer), 0) FROM unnest(risks || state || standing) AS sign)) DESC,
    record->'evidence'->'source'->>'path', record->'evidence'->'source'->>'ts', unit_id, position
OFFSET %(offset)s LIMIT %(limit)s

-- of_page --
SELECT * FROM ({claim_queue.claims} WHERE c.unit_id IN (SELECT unit_id FROM unit_items WHERE rendition_id = ANY(%(renditions)s::bigint[]))) c
WHERE standing NOT IN ('rejected', 'superseded')
UNION ALL
{claim_queue.claims} WHERE c.review_id IS NOT NULL AND {claim_queue.standing} IN ('rejected', 'superseded') AND {wiki_reader.on_page}
ORDER BY unit_id, position

-- history --
SELECT r.*, NOT EXISTS (
        SELECT unnest(r.renditions) EXCEPT SELECT old.rendition_id FROM unit_items old JOIN units u ON u.id = old.unit_id
        WHERE old.rendition_id = ANY(r.renditions) AND (u.until IS NULL OR {access.could_read})) AS can_read_text,
    NOT EXISTS (SELECT FROM items WHERE id = ANY(r.beside) AND NOT coalesce(audience_id IN ({access.audiences}), false)) AS can_read_others,
    {claim_queue.is_named} AS can_read_item
FROM ({decisions.applicable}) r ORDER BY r.id DESC

-- is_named --
-- Whether the reader may know who made review r, which may be of another item than the copy that they are reading.
EXISTS (SELECT FROM items WHERE id = r.item_id AND audience_id IN ({access.audiences}))

-- by_id --
{claim_queue.claims} WHERE c.id = ANY(%(ids)s::text[])

-- quoted_texts --
SELECT n.id, encode(c.blob, 'hex') AS hash, r.observed_at AS seen_at, n.text
FROM renditions n JOIN revisions r ON r.id = n.revision_id JOIN revision_contents c ON c.revision_id = r.id
WHERE n.id = ANY(%(renditions)s::bigint[])

-- recent_uses --
-- The use count in item_uses w as of today. It halves every 30 days.
w.weight * 0.5 ^ least(extract(epoch FROM now() - w.at) / (30 * 86400), 100)
