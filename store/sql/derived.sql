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

-- members --
{derived.current}
JOIN unit_items m ON m.rendition_id = n.id
WHERE m.unit_id = %(unit)s ORDER BY (c.about->'details'->>'ts')::numeric

-- present --
SELECT digest FROM units WHERE digest = ANY(%(digests)s::bytea[])

-- drop_outgrown --
DELETE FROM units u USING items i
WHERE i.id = u.item_id AND (i.pending OR i.origin = ANY(%(origins)s::text[]))
    AND u.until IS NULL AND u.digest <> ALL(%(digests)s::bytea[])

-- fail --
UPDATE items SET failure = %(reason)s WHERE id = ANY(%(items)s::bigint[])

-- clear_pending --
UPDATE items SET pending = false WHERE pending

-- add_unit --
-- It counts from the date that it states, unless an earlier revision stated the same, or else from when it was seen.
WITH earlier AS (
    SELECT id, stated, since, until FROM units WHERE item_id = (%(items)s::bigint[])[1] AND until IS NOT NULL
), start AS (
    SELECT CASE WHEN %(stated)s::date IS NULL OR %(stated)s::date IN (SELECT stated FROM earlier)
        THEN r.observed_at::date ELSE %(stated)s::date END AS day
    FROM renditions n JOIN revisions r ON r.id = n.revision_id WHERE n.id = (%(renditions)s::bigint[])[1]
), covered AS (
    DELETE FROM units WHERE id IN (SELECT id FROM earlier WHERE since >= (TABLE start))
), ended AS (
    UPDATE units SET until = (TABLE start) WHERE id IN (
        SELECT id FROM earlier
        WHERE since < (TABLE start) AND (until > (TABLE start) OR id = (SELECT max(id) FROM earlier)))
), unit AS (
    INSERT INTO units (digest, team_id, item_id, keys, stated, since, arrival)
    SELECT %(digest)s, %(team)s, (%(items)s::bigint[])[1], %(keys)s, %(stated)s, (TABLE start), max(revision_id)
    FROM renditions WHERE id = ANY(%(renditions)s::bigint[])
    RETURNING id
), recovered AS (
    UPDATE items SET failure = NULL WHERE id = ANY(%(items)s::bigint[]) AND failure IS NOT NULL
), members AS (INSERT INTO unit_items SELECT id, unnest(%(items)s::bigint[]), unnest(%(renditions)s::bigint[]) FROM unit)
SELECT id FROM unit

-- add_key --
UPDATE units SET keys = keys || %(key)s::text WHERE id = %(unit)s

-- add_passage --
INSERT INTO passages (unit_id, record) VALUES (%(unit)s, %(record)s::jsonb) RETURNING id

-- copy_subjects --
COPY subjects (unit_id, keys, refers, record) FROM STDIN

-- copy_claims --
COPY claims (unit_id, position, record, said, vector) FROM STDIN

-- copy_entities --
COPY entities (unit_id, position, key, keys, handles, record) FROM STDIN

-- copy_rejects --
COPY rejects (unit_id, position, record) FROM STDIN

-- copy_mentions --
COPY mentions (unit_id, position, key, name, weight, named, voice, said) FROM STDIN

-- copy_postings --
COPY postings (term, passage_id, weight) FROM STDIN

-- copy_probes --
COPY probes (passage_id, digest, text) FROM STDIN
