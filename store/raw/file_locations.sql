-- An item keeps its key when its file moves, so only `items.location` has its current path.

-- candidates --
-- Files with the path of the source that still has each, if any.
SELECT i.key, i.location, (
    SELECT s.location FROM holdings h JOIN sources s ON s.id = h.source_id AND s.removed_at IS NULL
    WHERE h.item_id = i.id LIMIT 1) AS root
FROM items i

-- at --
{file_locations.candidates} WHERE i.location = %(location)s ORDER BY root NULLS LAST, head_id DESC LIMIT 1

-- with_content --
-- Leaves out a deleted file that lives on as a copy, because later decisions were made on the copy.
{file_locations.candidates} WHERE i.location <> '' AND i.id IN (
    SELECT r.item_id FROM revision_contents c JOIN revisions r ON r.id = c.revision_id
    WHERE c.blob = %(digest)s
        AND NOT EXISTS (SELECT FROM revisions WHERE item_id = r.item_id AND number > r.number AND seal IS NOT NULL))
    AND (i.live OR NOT EXISTS (SELECT FROM items WHERE copy_of IN (i.id, i.copy_of) AND id > i.id AND live))
ORDER BY root NULLS LAST, head_id DESC

-- is_taken --
SELECT EXISTS (SELECT FROM items WHERE public_id = %(id)s AND location IS NOT NULL)

-- record --
-- A file belongs to one source, so any other source loses it.
WITH new AS (SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (item bigint, location text)),
    moved AS (
        UPDATE items i SET location = new.location, released = released AND EXISTS (
            SELECT FROM holdings WHERE item_id = i.id AND source_id + 0 = %(source)s)
        FROM new WHERE i.id = new.item AND i.location IS DISTINCT FROM new.location)
DELETE FROM holdings WHERE item_id = ANY(ARRAY(SELECT item FROM new)) AND source_id <> %(source)s

-- sample --
SELECT substr(i.location, length(s.location) + 2) AS path, b.size, b.digest
FROM sources s JOIN holdings h ON h.source_id = s.id JOIN items i ON i.id = h.item_id
JOIN revision_contents c ON c.revision_id = h.revision_id JOIN blobs b ON b.digest = c.blob
WHERE s.id = %(source)s AND b.size > 0 AND starts_with(i.location, s.location) ORDER BY i.public_id LIMIT %(limit)s

-- relocate --
-- Titles and links can depend on the folder's path, so its files are compiled again.
WITH old AS (SELECT id, name, location FROM sources WHERE id = %(source)s),
    own AS (SELECT item_id FROM holdings WHERE source_id = %(source)s),
    files AS (
        UPDATE items i SET location = %(location)s || substr(i.location, length(old.location) + 1), origin = %(origin)s,
            scope = %(scope)s, pending = i.live
        FROM old WHERE i.id IN (TABLE own) AND starts_with(i.location, old.location) RETURNING i.id),
    outdated AS (UPDATE units SET digest = NULL WHERE item_id IN (TABLE files)),
    rescoped AS (UPDATE holdings SET scope = %(scope)s WHERE source_id = %(source)s AND item_id IN (TABLE files)),
    unscanned AS (DELETE FROM listings WHERE source_id = %(source)s AND starts_with(first, 'folder:')),
    legal AS (
        UPDATE holds SET target = jsonb_build_object('source', %(name)s::text) FROM old
        WHERE target->>'source' IN (old.name, old.location))
UPDATE sources SET name = %(name)s, location = %(location)s WHERE id = %(source)s

-- continues_export --
SELECT EXISTS (
    SELECT FROM sources s JOIN audience_statements t ON t.source_id = s.id JOIN audiences a ON a.id = t.audience_id
    WHERE s.id = %(source)s AND s.as_of[1] <= %(latest)s AND a.key = ANY(%(keys)s::text[]))

-- drop_past_of_deleted --
DELETE FROM units u USING items i
WHERE u.until IS NOT NULL AND i.id = u.item_id AND NOT i.live AND i.public_id NOT IN (SELECT public_id FROM held_back)

-- of_source --
SELECT i.key, i.location, h.stamp FROM holdings h JOIN items i ON i.id = h.item_id
WHERE h.source_id = %(source)s AND h.revision_id IS NOT NULL

-- of_source_at --
{file_locations.of_source} AND i.location = ANY(%(locations)s::text[])
