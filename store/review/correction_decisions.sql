-- decide --
UPDATE corrections SET state = %(state)s, decider = %(decider)s, decided_at = now(), note = %(note)s
WHERE public_id = %(id)s AND state = 'open'

-- add_item --
-- A correction of a correction is anchored to the same item as the first correction.
INSERT INTO items (public_id, key, kind, origin, scope, anchor_id)
VALUES (%(id)s, %(key)s, 'file', '', '', (SELECT coalesce(anchor_id, id) FROM items WHERE public_id = %(corrected)s))
RETURNING id

-- claim_at --
SELECT c.id FROM claims c JOIN unit_items m USING (unit_id)
WHERE m.rendition_id = %(rendition)s AND c.record->'evidence' @> %(evidence)s ORDER BY c.position LIMIT 1

-- corrected_passage --
SELECT c.about->'details' FROM items i JOIN revision_contents c ON c.revision_id = i.head_id
WHERE i.public_id = %(item)s AND i.anchor_id IS NOT NULL
