-- earlier_items --
-- Item i, and those that it is a later copy of, as after a move to another source or a channel's new id.
WITH RECURSIVE lineage AS (
    SELECT i.id, i.copy_of UNION SELECT o.id, o.copy_of FROM lineage l JOIN items o ON o.id = l.copy_of
)
SELECT id FROM lineage UNION SELECT o.id FROM lineage l JOIN items o ON o.copy_of = l.copy_of AND o.id < l.id

-- inherited --
-- Each of these items, with the items whose decisions hold for it. One that has other readers decides only for itself.
SELECT i.public_id, o.id FROM items i, LATERAL ({change_decisions.earlier_items}) e JOIN items o ON o.id = e.id
WHERE i.public_id = ANY(%(items)s::text[]) AND (o.id = i.id OR NOT o.live OR o.audience_id = i.audience_id)

-- between --
WITH inherited AS ({change_decisions.inherited})
SELECT document.public_id AS document, message.public_id AS message, d.passage, d.quotes, d.verdict, d.decider, d.day, d.salt
FROM change_decisions d JOIN inherited document ON document.id = d.document_id JOIN inherited message ON message.id = d.message_id
WHERE EXISTS (TABLE change_decisions) AND d.day <= coalesce(%(as_of)s::date, d.day) ORDER BY d.id

-- origin --
SELECT id, revision_id FROM ({access.items_of}) i WHERE rendition_id = %(rendition)s

-- add --
INSERT INTO change_decisions
VALUES (%(id)s, %(document_id)s, %(message_id)s, %(passage)s, %(quotes)s, %(verdict)s, %(decider)s, %(day)s, %(salt)s)

-- mark_stale --
-- Their claims also stand on the pages of those that they are linked with.
INSERT INTO stale_keys SELECT team_id, keys FROM units WHERE id IN (
    SELECT unnest(%(units)s::bigint[])
    UNION SELECT one_unit FROM links WHERE other_unit = ANY(%(units)s::bigint[]) AND relation <> 'unrelated'
    UNION SELECT other_unit FROM links WHERE one_unit = ANY(%(units)s::bigint[]) AND relation <> 'unrelated')

-- claim_ids --
SELECT id FROM claims WHERE (unit_id, position) IN (SELECT * FROM unnest(%(units)s::bigint[], %(positions)s::integer[]))

-- erase --
DELETE FROM change_decisions WHERE document_id = ANY(%(items)s::bigint[]) OR message_id = ANY(%(items)s::bigint[])

-- sealed --
-- Each decision with its audit entry. A decision may be missing only if one of its items was erased.
SELECT coalesce(d.id, a.audit_id) AS entry, a.about->>'review' AS sealed, d.*
FROM change_decisions d FULL JOIN (
    SELECT c.* FROM audit_contents c JOIN audit ON id = audit_id WHERE starts_with(action, 'overtaken.') AND about ? 'review'
) a ON a.audit_id = d.id
WHERE d.id IS NOT NULL OR NOT EXISTS (SELECT FROM erased_revisions WHERE revision_id = ANY(numbers(a.about->'shown')))
ORDER BY 1
