-- origin --
SELECT id, revision_id, ARRAY(
        SELECT id FROM items WHERE public_id = ANY(%(beside)s::text[]) AND id <> i.id ORDER BY id) AS beside
FROM ({access.items_of}) i WHERE rendition_id = %(rendition)s

-- add --
INSERT INTO reviews VALUES (%(id)s, %(item_id)s, %(claim)s, %(verdict)s, %(reviewer)s, %(at)s, %(until)s, %(successor)s,
    %(record)s, %(salt)s, %(beside)s, %(renditions)s, %(words)s, %(words_seal)s)

-- of_unit --
-- With its correction gone, a superseded claim is merely rejected.
SELECT r.*, CASE WHEN NOT i.live THEN 'reject' ELSE r.verdict END AS verdict
FROM ({claim_queue.bearing}) r LEFT JOIN items i ON i.id = r.successor ORDER BY r.id

-- inheriting --
WITH RECURSIVE decided AS (
    SELECT id, copy_of FROM items WHERE id = ANY(%(erased)s::bigint[]) AND id IN (SELECT item_id FROM reviews)), {effects.heirs}
SELECT DISTINCT unit_id FROM unit_items WHERE item_id = ANY(ARRAY(TABLE heirs EXCEPT SELECT unnest(%(erased)s::bigint[])))
ORDER BY 1 DESC

-- leaving --
SELECT r.id, CASE WHEN original.audience_id = own.audience_id THEN r.reviewer END AS reviewer
FROM ({claim_queue.bearing}) r JOIN items original ON original.id = r.item_id
JOIN units u ON u.id = r.unit_id JOIN items own ON own.id = u.item_id WHERE r.item_id = ANY(%(items)s::bigint[])

-- wordings --
SELECT id, coalesce(nullif(words->>'wording', ''), record->'evidence'->>'quote') AS text FROM reviews
WHERE id = ANY(%(ids)s::bigint[]) AND words IS NOT NULL

-- erase --
-- Returns the reviews that stay, but lose their words.
WITH texts AS (SELECT array_agg(id) AS ids FROM renditions WHERE revision_id = ANY(%(revisions)s::bigint[])),
    own AS (DELETE FROM reviews WHERE item_id = ANY(%(items)s::bigint[]))
UPDATE reviews SET words = NULL WHERE item_id <> ALL(%(items)s::bigint[]) AND words IS NOT NULL AND (
    renditions && (TABLE texts) OR words->>'note' ~* %(pattern)s::text
    OR (words->>'note' <> '' AND (beside && %(items)s::bigint[] OR reviewer = ANY(%(writer)s::text[]))))
RETURNING id
