-- adopt_version --
-- Under other rules, everything is derived again. Embeddings of unchanged texts are reused.
WITH changed AS (UPDATE pipeline SET version = %(version)s WHERE version <> %(version)s RETURNING version)
UPDATE items SET pending = true, failure = NULL WHERE live AND EXISTS (TABLE changed)

-- wanted --
-- Item i waits, and is among those that this run is for.
i.pending AND (%(only)s::bigint[] IS NULL OR i.id = ANY(%(only)s::bigint[]))

-- count_pending --
SELECT count(*) FROM items i WHERE {derived.wanted} AND i.live

-- passwords --
-- Those of the sources that hold item i.
ARRAY(
    SELECT s.passwords FROM holdings h JOIN sources s ON s.id = h.source_id
    WHERE h.item_id = i.id AND i.kind = 'file' AND s.passwords IS NOT NULL ORDER BY s.id)

-- lock --
left(encode(sha256(convert_to({derived.passwords}::text, 'UTF8')), 'hex'), 16)

-- tried --
-- Item i has been read for good, or with the means at hand. Two processes with other means thus try once each.
EXISTS (
    SELECT FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s
        AND means IN ('', %(ocr)s, %(means)s || {derived.lock}))

-- improvable --
SELECT i.id, n.error, n.outline FROM best_renditions n JOIN revisions r ON r.id = n.revision_id
JOIN items i ON i.id = r.item_id AND i.head_id = r.id WHERE n.means <> '' AND n.parser = %(parser)s

-- lacks_ocr --
SELECT EXISTS ({derived.improvable} AND strpos(concat(n.error, n.outline->'omissions'), %(cause)s) > 0)

-- retriable --
{derived.improvable} AND NOT i.pending AND NOT {derived.tried}

-- retry --
UPDATE items SET pending = true WHERE id IN (SELECT id FROM ({derived.retriable}) i)

-- unparsed --
SELECT i.id, i.kind, i.head_id AS revision, c.blob, c.about->>'media_type' AS media_type,
    {derived.passwords} AS passwords, {derived.lock} AS lock
FROM items i JOIN revision_contents c ON c.revision_id = i.head_id
WHERE {derived.wanted} AND i.id > %(after)s AND NOT {derived.tried}
ORDER BY i.id LIMIT %(limit)s

-- unusable --
-- Deleted, unreadable, or a message with no words.
SELECT i.id FROM items i WHERE {derived.wanted} AND (NOT i.live OR EXISTS (
    SELECT FROM best_renditions WHERE revision_id = i.head_id AND parser = %(parser)s
        AND (error IS NOT NULL OR (i.kind = 'message' AND text = ''))))

-- add_rendition --
-- While a file was read again, another process may have dealt with its earlier rendition.
WITH again AS (
    UPDATE items i SET pending = true FROM revisions r WHERE r.id = %(revision)s AND i.id = r.item_id AND i.head_id = r.id
        AND NOT i.pending AND EXISTS (SELECT FROM renditions WHERE revision_id = r.id AND means <> %(means)s))
INSERT INTO renditions (revision_id, parser, text, outline, redactions, error, means)
SELECT revision_id, %(parser)s, %(text)s, %(outline)s, %(redactions)s, %(error)s, %(means)s
FROM revision_contents WHERE revision_id = %(revision)s FOR KEY SHARE  -- it may be being erased
ON CONFLICT DO NOTHING

-- renditions --
SELECT id, text, outline FROM renditions WHERE id = ANY(%(ids)s::bigint[])

-- current --
SELECT i.id AS item_id, i.public_id, i.kind, i.origin, i.team_id, i.audience_id, r.number,
    n.id AS rendition_id, c.about
FROM items i
JOIN revisions r ON r.id = i.head_id
JOIN revision_contents c ON c.revision_id = r.id
JOIN best_renditions n ON n.revision_id = r.id AND n.parser = %(parser)s AND n.error IS NULL

-- pending_files --
SELECT i.id FROM items i WHERE {derived.wanted} AND i.kind = 'file' ORDER BY i.id

-- pending_file --
{derived.current} WHERE i.id = %(item)s AND i.pending

-- pending_streams --
SELECT DISTINCT origin, team_id AS team, audience_id AS audience FROM items i
WHERE {derived.wanted} AND i.kind = 'message' AND i.live

-- messages --
{derived.current}
WHERE i.origin = %(origin)s AND i.team_id = %(team)s AND i.audience_id = %(audience)s AND i.kind = 'message' AND n.text <> ''

-- in_thread --
-- An export made before the first reply does not mark the parent.
(i.thread IS NOT NULL OR EXISTS (
    SELECT FROM items reply JOIN renditions ON revision_id = reply.head_id AND parser = %(parser)s AND text <> ''
    WHERE reply.origin = i.origin AND reply.thread = i.ts AND (reply.team_id, reply.audience_id) = (i.team_id, i.audience_id)))

-- pending_threaded --
{derived.messages} AND {derived.wanted} AND {derived.in_thread} AND i.ts > %(after)s ORDER BY i.ts LIMIT %(limit)s

-- threads --
{derived.messages} AND (i.thread = ANY(%(threads)s::numeric[]) OR (i.thread IS NULL AND i.ts = ANY(%(threads)s::numeric[])))

-- loose --
{derived.messages} AND NOT {derived.in_thread}

-- first_pending_loose --
{derived.loose} AND {derived.wanted} ORDER BY i.ts LIMIT 1

-- loose_before --
{derived.loose} AND i.ts < %(ts)s ORDER BY i.ts DESC LIMIT %(limit)s

-- loose_from --
{derived.loose} AND i.ts >= %(ts)s ORDER BY i.ts LIMIT %(limit)s

-- unit_starts --
SELECT item_id FROM units WHERE item_id = ANY(%(items)s::bigint[])

-- members --
{derived.current}
JOIN unit_items m ON m.rendition_id = n.id
WHERE m.unit_id = %(unit)s ORDER BY (c.about->'details'->>'ts')::numeric

-- present --
SELECT EXISTS (SELECT FROM units WHERE digest = %(digest)s)

-- fail --
UPDATE items SET failure = %(reason)s WHERE id = ANY(%(items)s::bigint[])

-- clear_pending --
UPDATE items SET pending = false WHERE pending AND id = ANY(%(items)s::bigint[])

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
COPY claims (unit_id, position, record, said, vector, id, risks) FROM STDIN

-- copy_entities --
COPY entities (unit_id, position, key, keys, handles, record) FROM STDIN

-- copy_rejects --
COPY rejects (unit_id, position, record) FROM STDIN

-- copy_mentions --
COPY mentions (unit_id, position, key, name, weight, named, voice, said) FROM STDIN
