-- source_of --
-- The folder whose readers item o has, or last had.
(SELECT t.source_id FROM audience_statements t JOIN sources s ON s.id = t.source_id AND s.kind = 'folder'
    WHERE t.audience_id = o.audience_id LIMIT 1)

-- arrivals --
-- Those of these files that were moved, are held back, or come with the content of other items.
SELECT * FROM (
    SELECT o.id AS item, o.public_id, coalesce(o.location <> new.location, false) AS moved, b.cause,
        coalesce(b.source_id, {held_back.source_of}) AS came_from,
        EXISTS (SELECT FROM hidden_contents c, installation
            WHERE c.digest = sha256(salt || decode(new.digest, 'hex')) AND c.public_id <> o.public_id) AS was_hidden,
        (SELECT jsonb_agg(jsonb_build_object('item', o.id, 'source', coalesce(h.source_id, {held_back.source_of}),
                'hidden', h.cause IS NOT DISTINCT FROM 'hidden' OR o.public_id IN (SELECT public_id FROM hidden)) ORDER BY o.id)
            FROM items o LEFT JOIN held_back h USING (public_id)
            WHERE o.id = ANY(owners.items) AND new.item <> ALL(owners.items)) AS originals
    FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (item bigint, location text, digest text)
    JOIN items o ON o.id = new.item LEFT JOIN held_back b USING (public_id),
    LATERAL (
        SELECT array_agg(DISTINCT r.item_id) AS items FROM revision_contents c JOIN revisions r ON r.id = c.revision_id
        WHERE c.blob = decode(new.digest, 'hex')) owners
) AS found WHERE moved OR was_hidden OR cause IS NOT NULL OR originals IS NOT NULL

-- note_copy --
-- Only a new file, since the decisions that an item inherits must not change when it is edited.
UPDATE items SET copy_of = %(original)s WHERE id = %(item)s AND head_id IS NULL

-- differences --
-- Which restrictions a file would lose by moving from one folder to another. `vouched` lists the settings that an admin
-- chose for the new folder, if they cover this revision.
WITH folders AS (
    SELECT s.*, readers_at(a.id, clock_timestamp()) AS readers FROM sources s JOIN audiences a ON a.key = 'source:' || s.id
    WHERE s.id IN (%(old)s, %(new)s))
SELECT old.name, CASE WHEN new.vouched_until IS NULL OR %(revision)s <= new.vouched_until THEN new.vouched ELSE '{}' END AS vouched,
    old.never_send AND NOT new.never_send AS may_be_sent,
    'employees' <> ALL(old.readers) AND NOT new.readers <@ old.readers AS more_readers
FROM folders old, folders new WHERE old.id = %(old)s AND new.id = %(new)s

-- add --
-- The copy of a hidden file stays held back for that cause.
INSERT INTO held_back AS b (public_id, cause, reason, source_id, revision_id)
VALUES (%(id)s, %(cause)s, %(reason)s, %(source)s, %(revision)s)
ON CONFLICT (public_id) DO UPDATE SET cause = excluded.cause, reason = excluded.reason, source_id = excluded.source_id,
    revision_id = excluded.revision_id
WHERE b.cause <> 'hidden'

-- drop --
DELETE FROM held_back WHERE public_id = %(id)s AND cause = %(cause)s

-- drop_outdated --
-- Personal data is looked for again in a new revision, and not at all once an admin has chosen the readers.
DELETE FROM held_back b USING items i, holdings h, sources s
WHERE b.cause = 'personal' AND i.public_id = b.public_id AND h.item_id = i.id AND s.id = h.source_id AND s.id = %(source)s
    AND (h.revision_id <> b.revision_id OR s.readers_chosen)
RETURNING i.id

-- restricted --
SELECT i.id AS item, b.public_id, b.source_id AS came_from
FROM held_back b JOIN items i USING (public_id) JOIN holdings h ON h.item_id = i.id
WHERE b.cause = 'restricted' AND h.source_id = %(source)s

-- release --
WITH released AS (DELETE FROM held_back WHERE public_id = %(id)s RETURNING public_id, cause)
UPDATE items i SET released = i.released OR r.cause = 'personal',
    released_revision = (SELECT max(revision_id) FROM holdings WHERE item_id = i.id)
FROM released r WHERE i.public_id = r.public_id

-- unchosen --
-- The revision of a file whose readers nobody has chosen, unless an admin has released it.
SELECT n.revision_id FROM items o JOIN renditions n ON n.id = %(rendition)s AND n.revision_id = o.head_id
WHERE o.id = %(item)s AND NOT o.released AND o.anchor_id IS NULL
    AND NOT (SELECT readers_chosen FROM sources WHERE id = {held_back.source_of})

-- listed --
SELECT b.public_id AS id, b.at, b.reason, c.about->>'path' AS path, a.key AS audience, h.source_id
FROM held_back b JOIN items i USING (public_id) JOIN holdings h ON h.item_id = i.id
JOIN revision_contents c ON c.revision_id = h.revision_id JOIN audiences a ON a.id = h.audience_id
JOIN sources s ON s.id = h.source_id AND s.removed_at IS NULL

-- place --
-- The salted hash of item i's path. An item outside folders uses its key, which a move does not change.
encode(sha256((SELECT salt FROM installation) || convert_to(coalesce(i.location, i.key), 'UTF8')), 'hex')

-- arriving --
SELECT i.public_id, encode(sha256(salt || convert_to(coalesce(new.location, i.key), 'UTF8')), 'hex') AS location,
    encode(sha256(salt || decode(new.digest, 'hex')), 'hex') AS content
FROM installation, jsonb_to_recordset(%(rows)s::jsonb) AS new (item bigint, location text, digest text)
JOIN items i ON i.id = new.item

-- take_marks --
-- Matches arriving files against the marks replayed from the ledger. A mark is used once; then the file has its own
-- entry.
WITH new AS ({held_back.arriving}), taken AS (
    DELETE FROM held_back_marks
    WHERE replayed AND (location IN (SELECT location FROM new) OR content IN (SELECT content FROM new)) RETURNING *)
SELECT new.public_id, new.location = taken.location AS same_place, (SELECT id FROM sources WHERE ledger_id = taken.source) AS came_from
FROM taken JOIN new ON new.location = taken.location OR new.content = taken.content

-- mark --
-- Saves hashes of held-back files for the ledger. Personal data needs none, because it is detected again.
INSERT INTO held_back_marks SELECT new.location, new.content, (SELECT ledger_id FROM sources WHERE id = b.source_id), false
FROM ({held_back.arriving}) new JOIN held_back b USING (public_id) WHERE b.cause <> 'personal'

-- stored --
SELECT i.id AS item, i.location, encode(c.blob, 'hex') AS digest
FROM items i JOIN revision_contents c ON c.revision_id = i.head_id WHERE i.id = %(item)s
