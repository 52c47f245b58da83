-- salted --
sha256((SELECT salt FROM installation) || plain)

-- ids --
SELECT public_id FROM barred WHERE public_id = ANY(%(ids)b::text[])

-- add_digests --
INSERT INTO barred_contents SELECT unnest(%(digests)b::bytea[]) ON CONFLICT DO NOTHING

-- add_ids --
-- A stored item stays until it is erased itself: its source may keep messages for longer, or a hold may cover it.
INSERT INTO barred (public_id) SELECT given FROM unnest(%(ids)s::text[]) AS given
WHERE NOT EXISTS (SELECT FROM items i JOIN revisions r ON r.item_id = i.id WHERE i.public_id = given)
ON CONFLICT DO NOTHING

-- add_erased --
WITH hashed AS (
    UPDATE barred SET hashed = true WHERE public_id IN (SELECT public_id FROM items WHERE id = ANY(%(items)s::bigint[])))
INSERT INTO barred_contents SELECT {blocklist.salted} FROM (
    SELECT convert_to(location, 'UTF8') FROM items WHERE id = ANY(%(items)s::bigint[]) AND location <> ''
    UNION
    SELECT c.blob FROM items i JOIN revisions r ON r.item_id = i.id JOIN revision_contents c ON c.revision_id = r.id
    JOIN blobs b ON b.digest = c.blob WHERE i.id = ANY(%(items)s::bigint[]) AND i.kind = 'file' AND b.size > 0
) AS erased (plain)
ON CONFLICT DO NOTHING

-- matching --
-- An item that already had this content when another item was erased is a copy, and stays.
SELECT DISTINCT new.id FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (id text, digest text, hashed text[]),
    unnest(new.hashed) AS given, decode(given, 'hex') AS plain
WHERE {blocklist.salted} IN (TABLE barred_contents) AND NOT EXISTS (
    SELECT FROM items i JOIN revisions r ON r.item_id = i.id JOIN revision_contents c ON c.revision_id = r.id
    WHERE i.public_id = new.id AND c.blob = decode(new.digest, 'hex'))

-- salt --
SELECT salt FROM installation

-- add_replayed_ids --
INSERT INTO barred (public_id) SELECT unnest(%(ids)s::text[]) ON CONFLICT DO NOTHING

-- add_replayed_digests --
INSERT INTO barred_contents (digest) SELECT decode(unnest(%(hashes)s::text[]), 'hex') ON CONFLICT DO NOTHING

-- known_digests --
SELECT digest FROM barred_contents WHERE digest = ANY(%(digests)b::bytea[])

-- has_digests --
SELECT EXISTS (SELECT FROM barred_contents)

-- add_seen_again --
-- The content of a file that was erased before contents were hashed is learnt when it is first seen again.
WITH seen AS (SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb) AS seen (id text, digest text, hashed text[])),
    learnt AS (UPDATE barred SET hashed = true WHERE NOT hashed AND public_id IN (SELECT id FROM seen) RETURNING public_id)
INSERT INTO barred_contents SELECT {blocklist.salted} FROM seen, unnest(seen.hashed) AS given, decode(given, 'hex') AS plain
WHERE (given <> seen.digest OR seen.id IN (TABLE learnt))
    -- Another file that it was copied over keeps its path.
    AND NOT EXISTS (SELECT FROM items WHERE public_id = seen.id AND key <> '')
ON CONFLICT DO NOTHING

-- forget_locations --
-- A file that was moved leaves its first name free for another.
WITH unheld AS (DELETE FROM held_back WHERE public_id IN (SELECT public_id FROM items WHERE id = ANY(%(items)s::bigint[]))),
    past AS (DELETE FROM units WHERE item_id = ANY(%(items)s::bigint[]) AND until IS NOT NULL)
UPDATE items SET location = CASE WHEN key <> 'file:' || origin || ':' || substr(location, length(origin) + 2) THEN '' END
WHERE id = ANY(%(items)s::bigint[]) AND location IS NOT NULL
