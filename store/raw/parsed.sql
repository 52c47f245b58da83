-- passwords --
-- Those of the sources that hold item i.
ARRAY(
    SELECT s.passwords FROM holdings h JOIN sources s ON s.id = h.source_id
    WHERE h.item_id = i.id AND i.kind = 'file' AND s.passwords IS NOT NULL ORDER BY s.id)

-- passwords_hash --
left(encode(sha256(convert_to({parsed.passwords}::text, 'UTF8')), 'hex'), 16)

-- tried --
-- Item i was parsed in full, or with the current tools and settings. Two processes whose tools differ try once each.
EXISTS (
    SELECT FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s
        AND means IN ('', %(ocr)s, %(means)s || {parsed.passwords_hash}))

-- improvable --
SELECT i.id, n.error, n.outline FROM best_renditions n JOIN revisions r ON r.id = n.revision_id
JOIN items i ON i.id = r.item_id AND i.head_id = r.id WHERE n.means <> '' AND n.parser = %(parser)s

-- any_failed_with --
SELECT EXISTS ({parsed.improvable} AND strpos(concat(n.error, n.outline->'omissions'), %(cause)s) > 0)

-- retriable --
{parsed.improvable} AND NOT i.pending AND NOT {parsed.tried}

-- retry --
UPDATE items SET pending = true WHERE id IN (SELECT id FROM ({parsed.retriable}) i)

-- add --
-- While a file was read again, another process may have dealt with its earlier parsed text.
WITH again AS (
    UPDATE items i SET pending = true FROM revisions r WHERE r.id = %(revision)s AND i.id = r.item_id AND i.head_id = r.id
        AND NOT i.pending AND EXISTS (SELECT FROM renditions WHERE revision_id = r.id AND means <> %(means)s))
INSERT INTO renditions (revision_id, parser, text, outline, redactions, error, means, same_as)
SELECT revision, %(parser)s, text, outline, %(redactions)s, %(error)s, %(means)s, {reparsing.same_as}
FROM (VALUES (%(revision)s::bigint, %(text)s::text, %(outline)s::jsonb)) AS new (revision, text, outline),
    revision_contents c WHERE c.revision_id = new.revision FOR KEY SHARE OF c  -- it may be being erased
ON CONFLICT DO NOTHING

-- add_final --
-- What is being erased is skipped: to wait for it while holding the others could deadlock.
INSERT INTO renditions (revision_id, parser, text, outline, redactions, error, same_as)
SELECT revision, %(parser)s, text, outline, redactions, error, {reparsing.same_as}
FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (revision bigint, text text, outline jsonb, redactions integer, error text),
    LATERAL (SELECT FROM revision_contents WHERE revision_id = new.revision FOR KEY SHARE SKIP LOCKED) c
ON CONFLICT DO NOTHING

-- by_ids --
SELECT id, text, outline FROM renditions WHERE id = ANY(%(ids)s::bigint[])

-- of_units --
SELECT unit_id, array_agg(rendition_id) AS renditions FROM unit_items WHERE unit_id = ANY(%(units)s::bigint[]) GROUP BY 1

-- newest_outline --
-- That of the parsed text n, with the formatting that a newer parser found in the same text.
n.outline || jsonb_strip_nulls(jsonb_build_object('formatting', (
    SELECT outline->'formatting' FROM renditions WHERE revision_id = n.revision_id AND same_as = n.id
    ORDER BY id DESC LIMIT 1)))

-- with_newest_formatting --
SELECT n.text, {parsed.newest_outline} AS outline FROM renditions n WHERE n.id = %(id)s
