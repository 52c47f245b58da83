-- adopt_version --
-- Under other rules, everything is derived again. Embeddings of unchanged texts are reused.
WITH changed AS (UPDATE pipeline SET version = %(version)s WHERE version <> %(version)s RETURNING version)
UPDATE items SET pending = true, failure = NULL WHERE live AND EXISTS (TABLE changed)

-- unparsed --
SELECT i.head_id AS revision, c.blob, c.about->>'media_type' AS media_type
FROM items i JOIN revision_contents c ON c.revision_id = i.head_id
WHERE i.pending AND NOT EXISTS (SELECT FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s)
ORDER BY i.id

-- add_rendition --
INSERT INTO renditions (revision_id, parser, text, outline, redactions, error)
VALUES (%(revision)s, %(parser)s, %(text)s, %(outline)s, %(redactions)s, %(error)s)

-- renditions --
SELECT id, text, outline FROM renditions WHERE id = ANY(%(ids)s::bigint[])

-- current --
SELECT i.id AS item_id, i.public_id, i.kind, i.origin, i.team_id, i.audience_id, r.number,
    n.id AS rendition_id, c.about
FROM items i
JOIN revisions r ON r.id = i.head_id
JOIN revision_contents c ON c.revision_id = r.id
JOIN renditions n ON n.revision_id = r.id AND n.parser = %(parser)s AND n.error IS NULL

-- pending_files --
{derived.current}
WHERE i.pending AND i.kind = 'file'
ORDER BY i.id

-- pending_channels --
SELECT DISTINCT origin FROM items WHERE pending AND kind = 'message'

-- messages --
{derived.current}
WHERE i.origin = %(origin)s AND i.kind = 'message' AND n.text <> ''

-- present --
SELECT digest FROM units WHERE digest = ANY(%(digests)s::bytea[])

-- drop_outgrown --
DELETE FROM units u USING items i
WHERE i.id = u.item_id AND (i.pending OR i.origin = ANY(%(origins)s::text[])) AND u.digest <> ALL(%(digests)s::bytea[])

-- fail --
UPDATE items SET failure = %(reason)s WHERE id = ANY(%(items)s::bigint[])

-- clear_pending --
UPDATE items SET pending = false WHERE pending

-- add_unit --
WITH unit AS (
    INSERT INTO units (digest, team_id, item_id, keys)
    VALUES (%(digest)s, %(team)s, (%(items)s::bigint[])[1], %(keys)s) RETURNING id
), recovered AS (
    UPDATE items SET failure = NULL WHERE id = ANY(%(items)s::bigint[]) AND failure IS NOT NULL
), members AS (INSERT INTO unit_items SELECT id, unnest(%(items)s::bigint[]) FROM unit)
SELECT id FROM unit

-- add_passage --
INSERT INTO passages (unit_id, record) VALUES (%(unit)s, %(record)s::jsonb) RETURNING id

-- copy_subjects --
COPY subjects (unit_id, keys, refers, record) FROM STDIN

-- copy_claims --
COPY claims (unit_id, position, record) FROM STDIN

-- copy_mentions --
COPY mentions (unit_id, position, key, name, weight, named, voice) FROM STDIN

-- copy_postings --
COPY postings (term, passage_id, weight) FROM STDIN

-- copy_probes --
COPY probes (passage_id, digest, text) FROM STDIN

-- unembedded --
SELECT DISTINCT digest FROM probes p
WHERE NOT EXISTS (SELECT FROM embeddings WHERE digest = p.digest AND model = %(model)s)

-- probe_texts --
SELECT DISTINCT ON (digest) digest, text FROM probes WHERE digest = ANY(%(digests)s::bytea[])

-- add_embeddings --
INSERT INTO embeddings
SELECT digest, %(model)s, vector::vector FROM unnest(%(digests)s::bytea[], %(vectors)s::text[]) AS new (digest, vector)
ON CONFLICT DO NOTHING

-- drop_unused_embeddings --
-- A vector tells much about its text, so it leaves with it.
DELETE FROM embeddings e WHERE NOT EXISTS (SELECT FROM probes WHERE digest = e.digest)
