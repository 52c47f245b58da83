-- sealed --
-- Each review beside its audit entry. One may be missing only if its revision was erased.
SELECT coalesce(r.id, a.audit_id) AS entry, a.about->>'review' AS sealed, r.*,
    r.id IN (
        SELECT unnest(numbers(about->'entries')) FROM audit_contents JOIN audit ON id = audit_id WHERE action = 'review.erase'
    ) AS emptied
FROM reviews r FULL JOIN (
    SELECT c.* FROM audit_contents c JOIN audit ON id = audit_id WHERE starts_with(action, 'review.') AND about ? 'review'
) a ON a.audit_id = r.id
WHERE r.id IS NOT NULL OR NOT EXISTS (SELECT FROM erased_revisions WHERE revision_id = ANY(numbers(a.about->'shown')))

-- bearing --
-- The reviews of these units' items, of the items that those are copies of, and of the earlier copies of the same,
-- through which a file may have been moved. The finding that a conflict's sides all hold is about those items alone.
WITH RECURSIVE lineage AS (
    SELECT m.unit_id, m.item_id AS own, i.id, i.copy_of FROM unit_items m JOIN items i ON i.id = m.item_id
    WHERE m.unit_id = ANY(%(units)s::bigint[])
    UNION
    SELECT l.unit_id, l.own, i.id, i.copy_of FROM lineage l JOIN items i ON i.id = l.copy_of
), family AS (
    SELECT unit_id, id AS item_id, id <> own AS inherited FROM lineage
    UNION
    SELECT l.unit_id, i.id, i.id <> l.own FROM lineage l JOIN items i ON i.copy_of = l.copy_of AND i.id < l.id
)
SELECT r.*, f.unit_id, f.inherited FROM family f JOIN reviews r USING (item_id) WHERE NOT f.inherited OR r.verdict <> 'reconcile'

-- superseded_by --
-- The units that these corrections take something out of.
SELECT c.unit_id FROM reviews r, LATERAL (SELECT unit_id FROM claims WHERE review_id = r.id OFFSET 0) c
WHERE r.successor = ANY(%(items)s::bigint[])

-- weight --
-- Of item_uses w, today.
w.weight * 0.5 ^ least(extract(epoch FROM now() - w.at) / (30 * 86400), 100)

-- claims --
-- A conflict counts only for someone who can read its other side.
SELECT c.id, c.unit_id, c.position, c.record, c.standing, c.review_id, t.name AS team, u.team_id,
    CASE WHEN c.state = 'approved' AND r.until <= now() THEN 'lapsed' ELSE c.state END AS state,
    round(coalesce({claim_queue.weight}, 0)) AS uses,
    d.slugs AS disputed_on, CASE WHEN d.slugs IS NOT NULL THEN '{conflict}' ELSE '{}'::text[] END || c.risks
        || CASE WHEN coalesce(c.said, own.stated) < %(old_before)s THEN '{old}' ELSE '{}'::text[] END AS risks
FROM claims c JOIN ({access.readable}) u ON u.id = c.unit_id JOIN units own ON own.id = u.id JOIN teams t ON t.id = u.team_id
LEFT JOIN reviews r ON r.id = c.review_id LEFT JOIN item_uses w ON w.item_id = own.item_id
LEFT JOIN (
    SELECT d.rendition_id, d.start, d.length, array_agg(DISTINCT d.slug) AS slugs
    FROM disputes d JOIN unit_items m ON m.rendition_id = d.rival JOIN ({access.readable}) u ON u.id = m.unit_id GROUP BY 1, 2, 3
) d ON d.rendition_id = (c.record->'evidence'->'rendition')::bigint AND d.start = (c.record->'evidence'->'start')::integer
    AND d.length = length(c.record->'evidence'->>'quote')

-- queue --
SELECT *, count(*) OVER () AS total FROM ({claim_queue.claims}) c
WHERE CASE WHEN %(state)s::text IS NULL THEN state IN ('unreviewed', 'flagged', 'lapsed')
    ELSE %(state)s IN (state, standing) END
ORDER BY (1 + ln(1 + uses)) * (1 + (
    SELECT coalesce(sum((%(weights)s::jsonb->>sign)::integer), 0) FROM unnest(risks || state || standing) AS sign)) DESC,
    record->'evidence'->'source'->>'path', record->'evidence'->'source'->>'ts', unit_id, position
OFFSET %(offset)s LIMIT %(limit)s

-- named --
{claim_queue.claims} WHERE c.id = ANY(%(ids)s::text[])

-- of_page --
-- Those that rest on these quotes, and those that were taken off it.
SELECT * FROM ({claim_queue.claims} WHERE c.unit_id IN (SELECT unit_id FROM unit_items WHERE rendition_id = ANY(%(renditions)s::bigint[]))) c
WHERE standing NOT IN ('rejected', 'superseded')
UNION ALL
{claim_queue.claims} WHERE c.review_id IS NOT NULL AND c.standing IN ('rejected', 'superseded') AND {wiki_reader.on_page}
ORDER BY unit_id, position

-- origins --
SELECT n.id, encode(c.blob, 'hex') AS hash, r.observed_at AS seen_at, n.text
FROM renditions n JOIN revisions r ON r.id = n.revision_id JOIN revision_contents c ON c.revision_id = r.id
WHERE n.id = ANY(%(renditions)s::bigint[])

-- history --
-- `recalled`: the reader can still open the revisions that were reviewed. `named`: they can read the item itself.
SELECT r.*, NOT EXISTS (
        SELECT unnest(r.renditions) EXCEPT SELECT old.rendition_id FROM unit_items old JOIN units u ON u.id = old.unit_id
        WHERE old.rendition_id = ANY(r.renditions) AND (u.until IS NULL OR {access.could_read})) AS recalled,
    NOT EXISTS (SELECT FROM items WHERE id = ANY(r.beside) AND NOT coalesce(audience_id IN ({access.audiences}), false)) AS open,
    {claim_queue.is_named} AS named
FROM ({claim_queue.bearing}) r ORDER BY r.id DESC

-- is_named --
-- Whether the reader may know who made review r, which may be of another item than the copy that they are reading.
EXISTS (SELECT FROM items WHERE id = r.item_id AND audience_id IN ({access.audiences}))
