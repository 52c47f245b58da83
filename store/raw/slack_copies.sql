-- same_ts --
-- Those of these items whose timestamp (and file id) also occurs in another channel, and the items there.
SELECT DISTINCT unnest(ARRAY[i.id, other.id]) FROM items i, LATERAL (
    SELECT id, kind, key FROM items
    WHERE starts_with(key, 'slack:') AND split_part(key, ':', 4) COLLATE "C" = split_part(i.key, ':', 4) OFFSET 0) other
WHERE i.id = ANY(%(items)s::bigint[]) AND other.id <> i.id AND other.kind = i.kind
    AND split_part(other.key, ':', 5) = split_part(i.key, ':', 5)

-- revisions --
SELECT i.id AS item, i.key, c.about->>'path' AS path, coalesce(b.content, '') AS content
FROM items i JOIN revisions r ON r.item_id = i.id JOIN revision_contents c ON c.revision_id = r.id JOIN blobs b ON b.digest = c.blob
WHERE i.id = ANY(%(items)s::bigint[]) AND starts_with(i.key, 'slack:')

-- given --
SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb) AS given (item bigint, original bigint, first bigint)

-- link --
-- A file may be a copy of one outside Slack, and stays so.
WITH linked AS (
    UPDATE items i SET copy_of = g.original FROM ({slack_copies.given}) g
    WHERE i.id = g.item AND i.copy_of IS DISTINCT FROM g.original
        AND (i.kind = 'message' OR (i.copy_of IS NULL AND g.original < i.id))
    RETURNING i.id, g.first
)
UPDATE units SET unscreened = true WHERE id IN (
    SELECT m.unit_id FROM linked l JOIN unit_items m ON m.item_id = l.id
    WHERE l.first IN (SELECT g.first FROM ({slack_copies.given}) g JOIN reviews r ON r.item_id = g.item))

-- hide --
-- A file that is hidden need not also be held back as the copy of a hidden one.
WITH named AS (SELECT i.id, i.public_id, g.first FROM ({slack_copies.given}) g JOIN items i ON i.id = g.item),
    added AS (
        INSERT INTO hidden SELECT public_id FROM named WHERE first IN (SELECT first FROM named JOIN hidden USING (public_id))
        ON CONFLICT DO NOTHING RETURNING public_id),
    released AS (DELETE FROM held_back WHERE cause = 'hidden' AND public_id IN (TABLE added))
SELECT id, public_id FROM named JOIN added USING (public_id) ORDER BY id
