-- enqueue --
-- Also what is hidden or held back, since it may return, and what could not be read, since its name is shown.
INSERT INTO reparse_queue
SELECT DISTINCT n.revision_id FROM renditions n JOIN revisions r ON r.id = n.revision_id JOIN items i ON i.id = r.item_id
WHERE n.parser <> %(parser)s AND (i.live OR EXISTS (SELECT FROM holdings WHERE item_id = i.id AND revision_id IS NOT NULL)
    OR EXISTS (SELECT FROM units WHERE item_id = i.id))
ON CONFLICT DO NOTHING

-- any --
SELECT EXISTS (TABLE reparse_queue)

-- same_as --
-- An earlier parsed text that equals the row `new`, apart from its formatting and its notes to admins. One that has a unit comes first.
(
    SELECT coalesce(n.same_as, n.id) FROM renditions n
    WHERE n.revision_id = new.revision AND n.text = new.text
        AND n.outline - '{omissions,has_hidden,formatting}'::text[] = new.outline - '{omissions,has_hidden,formatting}'::text[]
    ORDER BY EXISTS (SELECT FROM unit_items WHERE rendition_id = coalesce(n.same_as, n.id)) DESC, n.id DESC LIMIT 1
)

-- files --
SELECT r.id AS revision, r.item_id, i.origin, i.scope, c.blob, c.about,
    EXISTS (SELECT FROM holdings WHERE item_id = i.id AND revision_id = r.id) AS is_held
FROM reparse_queue q JOIN revisions r ON r.id = q.revision_id JOIN items i ON i.id = r.item_id
JOIN revision_contents c ON c.revision_id = r.id WHERE i.kind = 'file' ORDER BY r.id

-- hold_instead --
UPDATE holdings SET revision_id = %(new)s WHERE item_id = %(item)s AND revision_id = %(old)s

-- unparsed --
-- Earlier revisions, which no other step reads.
SELECT r.item_id, r.id AS revision, c.blob, c.about->>'media_type' AS media_type,
    {parsed.passwords} AS passwords, {parsed.passwords_hash} AS passwords_hash
FROM reparse_queue q JOIN revisions r ON r.id = q.revision_id JOIN items i ON i.id = r.item_id
JOIN revision_contents c ON c.revision_id = r.id
WHERE i.head_id <> r.id AND NOT EXISTS (SELECT FROM renditions WHERE revision_id = r.id AND parser = %(parser)s)
ORDER BY r.id

-- retired --
-- Each retired unit with the parsed text that it should be made from. That is null if its revision can no longer be read.
SELECT u.id AS unit, m.rendition_id AS old, i.id AS item_id, i.public_id, i.kind, i.origin, u.team_id, i.audience_id, r.number,
    CASE WHEN new.error IS NULL THEN coalesce(new.same_as, new.id) END AS rendition_id, c.about
FROM reparse_queue q JOIN renditions n USING (revision_id) JOIN unit_items m ON m.rendition_id = n.id
JOIN units u ON u.id = m.unit_id AND u.until IS NOT NULL JOIN items i ON i.id = m.item_id
JOIN revisions r ON r.id = q.revision_id JOIN revision_contents c ON c.revision_id = r.id
JOIN best_renditions new ON new.revision_id = r.id AND new.parser = %(parser)s

-- drop_unit --
DELETE FROM units WHERE id = %(unit)s

-- empty_unit --
-- It keeps its id and its days.
WITH unit AS (
    UPDATE units SET keys = %(keys)s, reading = NULL, linked = NULL WHERE id = %(unit)s AND until IS NOT NULL RETURNING id
), members AS (UPDATE unit_items SET rendition_id = %(rendition)s WHERE unit_id IN (TABLE unit)),
    subjects AS (DELETE FROM subjects WHERE unit_id IN (TABLE unit)),
    marks AS (DELETE FROM version_marks WHERE unit_id IN (TABLE unit)),
    claims AS (DELETE FROM claims WHERE unit_id IN (TABLE unit)),
    mentions AS (DELETE FROM mentions WHERE unit_id IN (TABLE unit)),
    names AS (DELETE FROM name_uses WHERE unit_id IN (TABLE unit)),
    entities AS (DELETE FROM entities WHERE unit_id IN (TABLE unit)),
    contributions AS (DELETE FROM contributions WHERE unit_id IN (TABLE unit)),
    rejects AS (DELETE FROM rejects WHERE unit_id IN (TABLE unit)),
    parts AS (DELETE FROM document_parts WHERE unit_id IN (TABLE unit)),
    passages AS (DELETE FROM passages WHERE unit_id IN (TABLE unit)),
    links AS (DELETE FROM links WHERE one_unit IN (TABLE unit) OR other_unit IN (TABLE unit))
SELECT EXISTS (TABLE unit)

-- finish --
-- A revision is done once it has been read, and no unit is made from text that it no longer has.
WITH read AS (
    SELECT q.revision_id, r.item_id, r.id = ANY(%(renamed)s::bigint[]) OR (new.same_as IS NULL AND EXISTS (
        SELECT FROM renditions WHERE revision_id = r.id AND parser <> %(parser)s AND error IS NULL)) AS changed
    FROM reparse_queue q JOIN revisions r ON r.id = q.revision_id JOIN items i ON i.id = r.item_id
    JOIN best_renditions new ON new.revision_id = r.id AND new.parser = %(parser)s
    WHERE NOT (i.pending AND i.head_id = r.id) AND NOT EXISTS (
        SELECT FROM renditions n JOIN unit_items m ON m.rendition_id = n.id
        WHERE n.revision_id = r.id AND n.parser <> %(parser)s AND n.id IS DISTINCT FROM new.same_as)
), noted AS (
    INSERT INTO reparsed_items SELECT DISTINCT item_id FROM read WHERE changed ON CONFLICT DO NOTHING
)
DELETE FROM reparse_queue q WHERE revision_id IN (SELECT revision_id FROM read)
    OR NOT EXISTS (SELECT FROM revision_contents WHERE revision_id = q.revision_id)
