-- revision_number --
SELECT r.number FROM items i JOIN holdings h ON h.item_id = i.id JOIN revisions r ON r.id = h.revision_id
WHERE i.public_id = %(item)s AND h.source_id = %(source)s
