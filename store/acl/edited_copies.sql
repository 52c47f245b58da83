-- replace_sample --
-- Replaces an item's sample of sentence hashes. Returns its size, and the hashes that are new to the item.
WITH sample AS (SELECT unnest(sentence_sample(%(rendition)s)) AS hash FROM items WHERE id = %(item)s AND anchor_id IS NULL AND live),
    gone AS (DELETE FROM sentence_hashes WHERE item_id = %(item)s AND hash NOT IN (TABLE sample)),
    added AS (INSERT INTO sentence_hashes SELECT %(item)s, hash FROM sample ON CONFLICT DO NOTHING RETURNING hash)
SELECT (SELECT count(*) FROM sample) AS size, ARRAY(TABLE added) AS added,
    (SELECT head_id FROM items WHERE id = %(item)s) AS revision,
    (SELECT head_id = released_revision FROM items WHERE id = %(item)s) AS released,
    (SELECT {held_back.source_of} FROM items o WHERE id = %(item)s AND location <> '') AS folder

-- sharing --
-- The other files that have any of these sentences. A sentence that very many have is boilerplate.
SELECT o.id AS item, shared.hashes, (SELECT count(*) FROM sentence_hashes WHERE item_id = o.id) AS size,
    CASE WHEN o.key = '' THEN 'erased' WHEN b.cause = 'hidden' OR o.public_id IN (SELECT public_id FROM hidden) THEN 'hidden'
        WHEN o.live THEN 'live' ELSE 'absent' END AS state,
    coalesce(b.source_id, {held_back.source_of}) AS folder,
    EXISTS (SELECT FROM reviews WHERE item_id = o.id AND verdict IN ('reject', 'supersede')) OR o.copy_of IS NOT NULL AS decided
FROM (
    SELECT item_id, array_agg(given) AS hashes FROM unnest(%(hashes)s::bigint[]) AS given,
        LATERAL (SELECT ARRAY(SELECT item_id FROM sentence_hashes WHERE hash = given AND item_id <> %(item)s LIMIT 26) AS owners OFFSET 0) o,
        unnest(owners) AS item_id
    WHERE cardinality(owners) <= 25 GROUP BY 1) shared
JOIN items o ON o.id = shared.item_id LEFT JOIN held_back b USING (public_id)
ORDER BY cardinality(shared.hashes) DESC, o.id

-- note_original --
-- Only a new file, since the decisions that an item inherits must not change when it is edited.
UPDATE items SET copy_of = %(original)s
WHERE id = %(item)s AND id > %(original)s AND copy_of IS NULL AND (SELECT number FROM revisions WHERE id = head_id) = 1

-- forget --
DELETE FROM sentence_hashes WHERE item_id = ANY(%(items)s::bigint[])
