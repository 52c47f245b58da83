-- origin --
SELECT id, revision_id, ARRAY(
        SELECT id FROM items WHERE public_id = ANY(%(beside)s::text[]) AND id <> i.id ORDER BY id) AS beside,
    ARRAY(SELECT revision_id FROM renditions WHERE id = %(picture_file)s::bigint) AS picture_revisions
FROM ({access.items_of}) i WHERE rendition_id = %(rendition)s

-- add --
INSERT INTO reviews VALUES (%(id)s, %(item_id)s, %(claim)s, %(verdict)s, %(reviewer)s, %(at)s, %(until)s, %(successor)s,
    %(record)s, %(salt)s, %(beside)s, %(renditions)s, %(words)s, %(words_seal)s)

-- of_unit --
-- If its correction has been deleted, a superseded claim counts as rejected.
SELECT r.*, CASE WHEN NOT i.live THEN 'reject' ELSE r.verdict END AS verdict
FROM ({decisions.applicable}) r LEFT JOIN items i ON i.id = r.successor ORDER BY r.id

-- wordings --
SELECT id, coalesce(nullif(words->>'wording', ''), record->'evidence'->>'quote') AS text FROM reviews
WHERE id = ANY(%(ids)s::bigint[]) AND words IS NOT NULL

-- erase --
-- Returns the reviews that stay, but lose their note and wording.
WITH texts AS (SELECT array_agg(id) AS ids FROM renditions WHERE revision_id = ANY(%(revisions)s::bigint[])),
    -- The review of a description quotes it, so it goes with the picture's file too.
    own AS (
        DELETE FROM reviews WHERE item_id = ANY(%(items)s::bigint[])
            OR ARRAY[(record->'evidence'->'picture'->'file')::bigint] && (TABLE texts)
        RETURNING id)
UPDATE reviews SET words = NULL WHERE id NOT IN (TABLE own) AND words IS NOT NULL AND (
    renditions && (TABLE texts) OR words->>'note' ~* %(pattern)s::text
    OR (words->>'note' <> '' AND (beside && %(items)s::bigint[] OR reviewer = ANY(%(author_ids)s::text[]))))
RETURNING id

-- applicable --
-- The reviews of these units' items, of the items that they are copies of, and of earlier copies (a file may have been
-- moved through those). A 'reconcile' verdict is about particular items, so copies do not inherit it.
WITH RECURSIVE lineage AS (
    SELECT m.unit_id, m.item_id AS own, i.id, i.copy_of FROM unit_items m JOIN items i ON i.id = m.item_id
    WHERE m.unit_id = ANY(%(units)s::bigint[])
    UNION
    SELECT l.unit_id, l.own, i.id, i.copy_of FROM lineage l JOIN items i ON i.id = l.copy_of
), family AS (
    SELECT unit_id, id AS item_id, id <> own AS inherited FROM lineage
    UNION
    SELECT l.unit_id, i.id, i.id <> l.own FROM lineage l JOIN items i ON i.copy_of = l.copy_of AND i.id < l.id
)
SELECT r.*, f.unit_id, f.inherited FROM family f JOIN reviews r USING (item_id) WHERE NOT f.inherited OR r.verdict <> 'reconcile'

-- inheriting_units --
WITH RECURSIVE decided AS (
    SELECT id, copy_of FROM items WHERE id = ANY(%(erased)s::bigint[]) AND id IN (SELECT item_id FROM reviews)), {effects.heirs}
SELECT DISTINCT unit_id FROM unit_items WHERE item_id = ANY(ARRAY(TABLE heirs EXCEPT SELECT unnest(%(erased)s::bigint[])))
ORDER BY 1 DESC

-- reviewers_of_items --
SELECT r.id, CASE WHEN original.audience_id = own.audience_id THEN r.reviewer END AS reviewer
FROM ({decisions.applicable}) r JOIN items original ON original.id = r.item_id
JOIN units u ON u.id = r.unit_id JOIN items own ON own.id = u.item_id WHERE r.item_id = ANY(%(items)s::bigint[])
