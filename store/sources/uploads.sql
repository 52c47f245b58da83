-- revision_number --
SELECT max(r.number) FROM items i JOIN holdings h ON h.item_id = i.id JOIN revisions r ON r.id = h.revision_id
WHERE i.public_id = ANY(%(items)s::text[]) AND h.source_id = %(source)s

-- among --
SELECT i.key, s.id AS source, ARRAY(SELECT principal FROM grants WHERE audience_id = h.audience_id) AS principals
FROM items i JOIN holdings h ON h.item_id = i.id JOIN sources s ON s.id = h.source_id
WHERE i.id = ANY(%(items)s::bigint[]) AND s.kind = 'uploads' AND s.removed_at IS NULL
