-- kept --
-- The earlier parsed text that item i stays on, or null.
(SELECT rendition_id FROM kept_texts WHERE revision_id = i.head_id)

-- reviewed --
-- Whether a reviewer has decided anything about item i. A copy has the decisions on its original.
(EXISTS (SELECT FROM reviews WHERE item_id = i.id)
    OR EXISTS (SELECT FROM unit_items m JOIN claims c USING (unit_id) WHERE m.item_id = i.id AND c.review_id IS NOT NULL))

-- worth_keeping --
-- A revision that this parser has read before, and that is not kept, has been released or was read the same.
SELECT n.revision_id AS revision, n.id AS parsed_text, n.redactions
FROM unnest(%(revisions)s::bigint[]) AS wanted (id),
    LATERAL (SELECT * FROM renditions WHERE revision_id = wanted.id AND parser <> %(parser)s OFFSET 0) n,
    LATERAL (SELECT * FROM unit_items WHERE rendition_id = n.id OFFSET 0) own
JOIN units u ON u.id = own.unit_id AND u.until IS NULL JOIN items i ON i.id = own.item_id
WHERE (u.reading IS NOT NULL OR {kept_texts.reviewed})
    AND ({kept_texts.kept} IS NOT NULL OR NOT EXISTS (SELECT FROM renditions WHERE revision_id = wanted.id AND parser = %(parser)s))

-- keep --
INSERT INTO kept_texts SELECT revision_id, id FROM renditions WHERE id = %(parsed_text)s ON CONFLICT DO NOTHING

-- forget --
DELETE FROM kept_texts WHERE revision_id = %(revision)s

-- listed --
SELECT i.public_id AS item, i.kind, c.about->>'path' AS path, {kept_texts.reviewed} AS reviewed,
    EXISTS (SELECT FROM unit_items m JOIN units u ON u.id = m.unit_id
        WHERE m.rendition_id = k.rendition_id AND u.reading IS NOT NULL) AS read_by_model
FROM kept_texts k JOIN revisions r ON r.id = k.revision_id JOIN items i ON i.id = r.item_id AND i.head_id = r.id AND i.live
JOIN revision_contents c ON c.revision_id = r.id ORDER BY i.kind, path, i.id

-- release --
WITH released AS (
    DELETE FROM kept_texts k USING items i WHERE i.head_id = k.revision_id AND i.public_id = ANY(%(items)s::text[]) RETURNING i.id
)
UPDATE items SET pending = true WHERE id IN (TABLE released)

-- count_approved --
SELECT count(*) FROM claims c JOIN units u ON u.id = c.unit_id AND u.until IS NULL
WHERE c.review_id IS NOT NULL AND c.state = 'approved'
