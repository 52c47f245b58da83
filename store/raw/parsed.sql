-- passwords --
-- Those of the sources that hold item i.
ARRAY(
    SELECT s.passwords FROM holdings h JOIN sources s ON s.id = h.source_id
    WHERE h.item_id = i.id AND i.kind = 'file' AND s.passwords IS NOT NULL ORDER BY s.id)

-- lock --
left(encode(sha256(convert_to({parsed.passwords}::text, 'UTF8')), 'hex'), 16)

-- tried --
-- Item i has been read for good, or with the means at hand. Two processes with other means thus try once each.
EXISTS (
    SELECT FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s
        AND means IN ('', %(ocr)s, %(means)s || {parsed.lock}))

-- improvable --
SELECT i.id, n.error, n.outline FROM best_renditions n JOIN revisions r ON r.id = n.revision_id
JOIN items i ON i.id = r.item_id AND i.head_id = r.id WHERE n.means <> '' AND n.parser = %(parser)s

-- lacks_ocr --
SELECT EXISTS ({parsed.improvable} AND strpos(concat(n.error, n.outline->'omissions'), %(cause)s) > 0)

-- retriable --
{parsed.improvable} AND NOT i.pending AND NOT {parsed.tried}

-- retry --
UPDATE items SET pending = true WHERE id IN (SELECT id FROM ({parsed.retriable}) i)

-- unparsed_files --
SELECT i.id, i.head_id AS revision, c.blob, c.about->>'media_type' AS media_type,
    {parsed.passwords} AS passwords, {parsed.lock} AS lock
FROM items i JOIN revision_contents c ON c.revision_id = i.head_id
WHERE {pending_work.wanted} AND i.kind = 'file' AND i.id > %(after)s AND NOT {parsed.tried}
ORDER BY i.id LIMIT %(limit)s

-- unparsed_messages --
-- Here and below, a subquery for each row and not a join: while a channel arrives, no statistics know of it,
-- and a join may be planned to read all of it for each few messages.
SELECT i.id, i.ts, i.head_id AS revision, c.blob, c.about->>'media_type' AS media_type,
    (SELECT content FROM blobs WHERE digest = c.blob AND size <= %(largest)s) AS content
FROM (
    SELECT id, ts, head_id FROM items i
    WHERE {pending_work.wanted} AND origin = %(origin)s AND kind = 'message' AND live
        AND ts >= %(ts)s AND (ts > %(ts)s OR id > %(id)s)
        AND (SELECT id FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s LIMIT 1) IS NULL
    ORDER BY ts, id LIMIT %(limit)s
) i, LATERAL (SELECT blob, about FROM revision_contents WHERE revision_id = i.head_id LIMIT 1) c
ORDER BY i.ts, i.id

-- add_rendition --
-- While a file was read again, another process may have dealt with its earlier rendition.
WITH again AS (
    UPDATE items i SET pending = true FROM revisions r WHERE r.id = %(revision)s AND i.id = r.item_id AND i.head_id = r.id
        AND NOT i.pending AND EXISTS (SELECT FROM renditions WHERE revision_id = r.id AND means <> %(means)s))
INSERT INTO renditions (revision_id, parser, text, outline, redactions, error, means, same_as)
SELECT revision, %(parser)s, text, outline, %(redactions)s, %(error)s, %(means)s, {reparsing.same_as}
FROM (VALUES (%(revision)s::bigint, %(text)s::text, %(outline)s::jsonb)) AS new (revision, text, outline),
    revision_contents c WHERE c.revision_id = new.revision FOR KEY SHARE OF c  -- it may be being erased
ON CONFLICT DO NOTHING

-- add_final_renditions --
-- What is being erased is skipped: to wait for it while holding the others could deadlock.
INSERT INTO renditions (revision_id, parser, text, outline, redactions, error, same_as)
SELECT revision, %(parser)s, text, outline, redactions, error, {reparsing.same_as}
FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (revision bigint, text text, outline jsonb, redactions integer, error text),
    LATERAL (SELECT FROM revision_contents WHERE revision_id = new.revision FOR KEY SHARE SKIP LOCKED) c
ON CONFLICT DO NOTHING

-- renditions --
SELECT id, text, outline FROM renditions WHERE id = ANY(%(ids)s::bigint[])

-- readings_renditions --
SELECT unit_id, array_agg(rendition_id) AS renditions FROM unit_items WHERE unit_id = ANY(%(units)s::bigint[]) GROUP BY 1
