-- has_pictures --
-- Whether the parsed text of unit u names a picture that is not on the web.
(
    SELECT {parsed.newest_outline} @? '$.formatting.*.pictures[*] ? (@.kind != "web")'
    FROM unit_items m JOIN renditions n ON n.id = m.rendition_id WHERE m.unit_id = u.id
)

-- unchecked --
SELECT u.id FROM ({access.sendable}) u JOIN items i ON i.id = u.item_id JOIN audiences a ON a.id = i.audience_id
WHERE i.kind = 'file' AND a.downloaders IS NULL AND NOT EXISTS (
    SELECT FROM picture_checks WHERE unit_id = u.id AND fingerprint = %(fingerprint)s AND coalesce(due_at > now(), true))

-- due --
SELECT id FROM ({descriptions.unchecked} OFFSET 0) u WHERE {descriptions.has_pictures} ORDER BY id

-- pass_over_plain --
INSERT INTO picture_checks (unit_id, fingerprint)
SELECT own.id, %(fingerprint)s FROM ({descriptions.unchecked} OFFSET 0) u JOIN units own USING (id)
WHERE NOT {descriptions.has_pictures} FOR KEY SHARE OF own SKIP LOCKED
ON CONFLICT (unit_id) DO UPDATE SET fingerprint = excluded.fingerprint, due_at = NULL

-- document --
SELECT c.blob, ARRAY(SELECT ARRAY[lower(span), upper(span)] FROM cuts WHERE unit_id = u.id) AS cuts
FROM ({access.sendable}) u JOIN items i ON i.id = u.item_id JOIN audiences a ON a.id = i.audience_id
JOIN revision_contents c ON c.revision_id = i.head_id
WHERE u.id = %(unit)s AND a.downloaders IS NULL

-- barred_files --
-- Items that are never sent, or of whose own text a reviewer has rejected some.
SELECT h.item_id FROM sources s JOIN holdings h ON h.source_id = s.id WHERE s.never_send AND s.removed_at IS NULL
UNION ALL
SELECT own.item_id FROM claims c JOIN units own ON own.id = c.unit_id
WHERE c.review_id IS NOT NULL AND c.standing IN ('rejected', 'superseded') AND own.until IS NULL

-- files --
-- A description goes to all who read the document, so its picture must have the same ACL.
SELECT c.about->>'path' AS path, i.id AS item_id, c.blob, n.id AS parsed_text
FROM units u JOIN items document ON document.id = u.item_id JOIN items i USING (origin, audience_id)
JOIN revision_contents c ON c.revision_id = i.head_id,
    LATERAL (SELECT id, redactions FROM renditions WHERE revision_id = i.head_id ORDER BY parser DESC, id DESC LIMIT 1) n
WHERE u.id = %(unit)s AND c.about->>'path' = ANY(%(paths)s::text[]) AND i.live AND NOT i.pending AND n.redactions = 0
    AND i.id NOT IN ({descriptions.barred_files})
ORDER BY i.id DESC

-- drop --
SELECT drop_descriptions(%(units)s::bigint[])

-- drop_unsendable --
SELECT drop_descriptions(ARRAY(
    SELECT k.unit_id FROM picture_checks k JOIN items i ON i.id = k.items[1] JOIN audiences a ON a.id = i.audience_id
    WHERE a.downloaders IS NOT NULL OR EXISTS (SELECT FROM ({descriptions.barred_files}) h WHERE item_id = ANY(k.items[2:]))))

-- add_claims --
WITH marked AS (INSERT INTO stale_keys SELECT team_id, keys FROM units WHERE id = %(unit)s)
INSERT INTO claims (unit_id, position, record, id, risks, standing, picture_standing)
SELECT %(unit)s::bigint, (SELECT count(*) FROM claims WHERE unit_id = %(unit)s) + position, record::jsonb, id, risks, 'picture', 'open'
FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (position integer, record text, id text, risks text[])

-- set_checked --
INSERT INTO picture_checks VALUES (%(unit)s, %(fingerprint)s, %(items)s, %(files)s, %(paths)s, %(has_withheld)s,
    CASE WHEN %(has_failed)s THEN now() + interval '1 hour' END)

-- all --
SELECT unit_id, record::text FROM claims WHERE standing = 'picture' AND unit_id IN (SELECT unit_id FROM picture_checks WHERE items <> '{}')

-- is_cut --
EXISTS (
    SELECT FROM cuts WHERE unit_id = c.unit_id AND span && int4range(
        (c.record->'evidence'->'start')::integer,
        (c.record->'evidence'->'start')::integer + length(c.record->'evidence'->>'quote')))

-- shown --
-- The descriptions in unit u that a reader gets. Each is shown whole or not at all.
ARRAY(
    SELECT c.record::text FROM claims c WHERE c.unit_id = u.id AND c.standing = 'picture'
        AND ((c.picture_standing = 'draft' AND %(with_drafts)s) OR NOT {descriptions.is_cut})
    ORDER BY c.position)

-- at --
SELECT c.record::text, {descriptions.is_cut} AS is_cut FROM claims c
WHERE c.unit_id = %(unit)s AND c.standing = 'picture'
    AND %(start)s::bigint - (c.record->'evidence'->'start')::integer BETWEEN 0 AND length(c.record->'evidence'->>'quote') - 1

-- is_gone --
-- Whether `quote` is from a description that its document no longer has.
(quote->>'picture' IS NOT NULL AND NOT EXISTS (
    SELECT FROM unit_items m JOIN claims d USING (unit_id)
    WHERE m.rendition_id = (quote->'rendition')::bigint AND d.standing = 'picture'
        AND d.record->'evidence'->'picture'->'image' = quote->'picture'->'image'
        AND quote->>'quote' = substr(d.record->'evidence'->>'quote',
            greatest((quote->'start')::integer - (d.record->'evidence'->'start')::integer, 0) + 1, length(quote->>'quote'))))

-- with_files --
-- These parsed texts, and those of the picture files that are described in them.
(%(renditions)s::bigint[] || ARRAY(
    SELECT DISTINCT unnest(k.files) FROM unit_items m JOIN picture_checks k USING (unit_id)
    WHERE m.rendition_id = ANY(%(renditions)s::bigint[])))

-- of_revision --
-- All that models have said about the pictures of revision v.
(
    SELECT string_agg(text, ' | ') AS text FROM (
        SELECT r.reply->>'description' FROM reply_revisions t JOIN replies r USING (digest)
        WHERE t.revision_id = v.revision_id AND r.step = 'describe'
        UNION
        SELECT c.record->'evidence'->>'quote' FROM items described JOIN units u ON u.item_id = described.id JOIN claims c ON c.unit_id = u.id
        WHERE described.id = v.item_id AND described.kind = 'file' AND described.head_id = v.revision_id AND c.standing = 'picture'
    ) AS said (text)
)

-- damaged --
-- The documents with a description whose passages differ from it, or whose picture has changed or gone.
SELECT quote->'source'->>'path' AS path FROM picture_checks k JOIN passages p USING (unit_id),
    jsonb_array_elements(coalesce(p.whole, p.record)->'pieces' || (p.record->'pieces')) AS quote
WHERE k.items <> '{}' AND {descriptions.is_gone}
UNION
SELECT c.record->'evidence'->'source'->>'path' FROM claims c JOIN units u ON u.id = c.unit_id JOIN items document ON document.id = u.item_id
WHERE c.standing = 'picture' AND NOT EXISTS (
    SELECT FROM ({access.items_of}) i
    WHERE i.rendition_id = coalesce(c.record->'evidence'->'picture'->'file', c.record->'evidence'->'rendition')::bigint
        AND i.live AND i.revision_id = i.head_id AND i.audience_id = document.audience_id)
ORDER BY 1
