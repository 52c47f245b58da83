-- version --
SELECT version FROM pipeline

-- adopt_version --
-- Under other rules, everything is derived again. Embeddings of unchanged texts are reused.
WITH changed AS (UPDATE pipeline SET version = %(version)s WHERE version <> %(version)s RETURNING version)
UPDATE items SET pending = true, failure = NULL WHERE live AND (NOT pending OR failure IS NOT NULL) AND EXISTS (TABLE changed)

-- wanted --
-- Item i waits, and is among those that this run is for.
i.pending AND (%(only)s::bigint[] IS NULL OR i.id = ANY(%(only)s::bigint[]))

-- count_pending --
SELECT count(*) FILTER (WHERE kind = 'file') AS files, count(*) FILTER (WHERE kind = 'message') AS messages
FROM items i WHERE {derived.wanted} AND i.live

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

-- unparsed_files --
SELECT i.id, i.head_id AS revision, c.blob, c.about->>'media_type' AS media_type,
    {derived.passwords} AS passwords, {derived.lock} AS lock
FROM items i JOIN revision_contents c ON c.revision_id = i.head_id
WHERE {derived.wanted} AND i.kind = 'file' AND i.id > %(after)s AND NOT {derived.tried}
ORDER BY i.id LIMIT %(limit)s

-- unparsed_messages --
-- Here and below, a subquery for each row and not a join: while a channel arrives, no statistics know of it,
-- and a join may be planned to read all of it for each few messages.
SELECT i.id, i.ts, i.head_id AS revision, c.blob, c.about->>'media_type' AS media_type,
    (SELECT content FROM blobs WHERE digest = c.blob AND size <= %(largest)s) AS content
FROM (
    SELECT id, ts, head_id FROM items i
    WHERE {derived.wanted} AND origin = %(origin)s AND kind = 'message' AND live
        AND ts >= %(ts)s AND (ts > %(ts)s OR id > %(id)s)
        AND (SELECT id FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s LIMIT 1) IS NULL
    ORDER BY ts, id LIMIT %(limit)s
) i, LATERAL (SELECT blob, about FROM revision_contents WHERE revision_id = i.head_id LIMIT 1) c
ORDER BY i.ts, i.id

-- unusable --
-- Deleted, or an unreadable file.
SELECT i.id FROM items i WHERE {derived.wanted} AND (NOT i.live OR i.kind = 'file' AND EXISTS (
    SELECT FROM best_renditions WHERE revision_id = i.head_id AND parser = %(parser)s AND error IS NOT NULL))

-- wordless --
SELECT i.id FROM items i WHERE {derived.wanted} AND i.origin = %(origin)s AND i.kind = 'message'
    AND (SELECT text = '' FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s LIMIT 1)

-- add_rendition --
-- While a file was read again, another process may have dealt with its earlier rendition.
WITH again AS (
    UPDATE items i SET pending = true FROM revisions r WHERE r.id = %(revision)s AND i.id = r.item_id AND i.head_id = r.id
        AND NOT i.pending AND EXISTS (SELECT FROM renditions WHERE revision_id = r.id AND means <> %(means)s))
INSERT INTO renditions (revision_id, parser, text, outline, redactions, error, means, same_as)
SELECT revision, %(parser)s, text, outline, %(redactions)s, %(error)s, %(means)s, {reparsing.same_as}
FROM (VALUES (%(revision)s::bigint, %(text)s::text, %(outline)s::jsonb)) AS new (revision, text, outline),
    revision_contents c WHERE c.revision_id = new.revision FOR KEY SHARE OF c  -- it may be being erased
ON CONFLICT DO NOTHING

-- add_final_renditions --
-- What is being erased is skipped: to wait for it while holding the others could deadlock.
INSERT INTO renditions (revision_id, parser, text, outline, redactions, error, same_as)
SELECT revision, %(parser)s, text, outline, redactions, error, {reparsing.same_as}
FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (revision bigint, text text, outline jsonb, redactions integer, error text),
    LATERAL (SELECT FROM revision_contents WHERE revision_id = new.revision FOR KEY SHARE SKIP LOCKED) c
ON CONFLICT DO NOTHING

-- renditions --
SELECT id, text, outline FROM renditions WHERE id = ANY(%(ids)s::bigint[])

-- current --
SELECT i.id AS item_id, i.public_id, i.kind, i.origin, i.team_id, i.audience_id, r.number,
    coalesce(n.same_as, n.id) AS rendition_id, c.about
FROM items i
JOIN revisions r ON r.id = i.head_id
JOIN revision_contents c ON c.revision_id = r.id
JOIN best_renditions n ON n.revision_id = r.id AND n.parser = %(parser)s AND n.error IS NULL

-- pending_files --
SELECT i.id FROM items i WHERE {derived.wanted} AND i.kind = 'file' ORDER BY i.id

-- pending_among --
{derived.current} WHERE i.id = ANY(%(items)s::bigint[]) AND i.pending

-- pending_channels --
SELECT origin FROM items i WHERE {derived.wanted} AND i.kind = 'message' AND i.live
GROUP BY origin ORDER BY count(*) DESC, origin

-- pending_streams --
SELECT DISTINCT team_id AS team, audience_id AS audience FROM items i
WHERE {derived.wanted} AND i.origin = %(origin)s AND i.kind = 'message' AND i.live

-- said --
SELECT i.id AS item_id, i.public_id, i.kind, i.origin, i.team_id, i.audience_id, n.id AS rendition_id,
    (SELECT number FROM revisions WHERE id = i.head_id), (SELECT about FROM revision_contents WHERE revision_id = i.head_id)
FROM unnest(%(items)s::bigint[]) AS wanted (id), LATERAL (SELECT * FROM items WHERE id = wanted.id LIMIT 1) i,
    LATERAL (SELECT coalesce(same_as, id) AS id FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s LIMIT 1) n

-- messages --
SELECT i.id AS item_id, n.id AS rendition_id, i.ts, i.thread
FROM items i, LATERAL (
    SELECT coalesce(same_as, id) AS id FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s AND text <> '' LIMIT 1) n
WHERE i.origin = %(origin)s AND ARRAY[i.team_id, i.audience_id] = ARRAY[%(team)s, %(audience)s]::bigint[] AND i.kind = 'message'

-- in_thread --
-- An export made before the first reply does not mark the parent.
(i.thread IS NOT NULL OR EXISTS (
    SELECT FROM items reply WHERE reply.origin = i.origin AND reply.thread = i.ts
        AND ARRAY[reply.team_id, reply.audience_id] = ARRAY[i.team_id, i.audience_id]
        AND (SELECT text <> '' FROM renditions WHERE revision_id = reply.head_id AND parser = %(parser)s LIMIT 1)
    OFFSET 0))

-- pending_threaded --
{derived.messages} AND {derived.wanted} AND {derived.in_thread} AND i.ts > %(after)s ORDER BY i.ts LIMIT %(limit)s

-- threads --
SELECT m.* FROM unnest(%(threads)s::numeric[]) AS wanted (ts), LATERAL (
    {derived.messages} AND i.thread = wanted.ts
    UNION ALL
    {derived.messages} AND i.ts = wanted.ts AND i.thread IS NULL
    OFFSET 0) m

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
JOIN unit_items m ON m.item_id = i.id AND m.rendition_id = coalesce(n.same_as, n.id)
WHERE m.unit_id = %(unit)s ORDER BY (c.about->'details'->>'ts')::numeric

-- present --
SELECT digest FROM units WHERE digest = ANY(%(digests)s::bytea[])

-- fail --
UPDATE items SET failure = %(reason)s WHERE id = ANY(%(items)s::bigint[])

-- clear_pending --
-- Written so that the index of all that wait, which statistics may take to be empty, is not read for it.
UPDATE items SET pending = false WHERE coalesce(pending, false) AND id = ANY(%(items)s::bigint[])

-- new_ids --
SELECT nextval((SELECT pg_get_serial_sequence(%(table)s, 'id')::regclass)) FROM generate_series(1, %(count)s)

-- add_units --
-- Each counts from the date that it states, unless an earlier revision stated the same, or else from when it was seen.
WITH given AS (
    SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb)
        AS given (id bigint, digest text, team bigint, items bigint[], renditions bigint[], keys text[], stated date)
), earlier AS (
    SELECT id, item_id, stated, since, until FROM units WHERE item_id = ANY(ARRAY(SELECT items[1] FROM given)) AND until IS NOT NULL
), new AS (
    SELECT *, CASE WHEN stated IS NULL OR stated IN (SELECT stated FROM earlier WHERE item_id = items[1])
        THEN (SELECT observed_at::date FROM revisions WHERE id = (SELECT revision_id FROM renditions WHERE id = renditions[1]))
        ELSE stated END AS day
    FROM given
), covered AS (
    DELETE FROM units WHERE id IN (SELECT e.id FROM earlier e JOIN new ON e.item_id = new.items[1] WHERE e.since >= new.day)
), ended AS (
    UPDATE units u SET until = new.day FROM earlier e JOIN new ON e.item_id = new.items[1]
    WHERE u.id = e.id AND e.since < new.day
        AND (e.until > new.day OR e.id = (SELECT max(id) FROM earlier WHERE item_id = e.item_id))
), added AS (
    INSERT INTO units (id, digest, team_id, item_id, keys, stated, since, arrival) OVERRIDING SYSTEM VALUE
    SELECT id, decode(digest, 'hex'), team, items[1], keys, stated, day,
        (SELECT max((SELECT revision_id FROM renditions WHERE id = member)) FROM unnest(renditions) AS member)
    FROM new
), recovered AS (
    UPDATE items SET failure = NULL WHERE id = ANY(ARRAY(SELECT unnest(items) FROM given)) AND failure IS NOT NULL
)
INSERT INTO unit_items SELECT id, unnest(items), unnest(renditions) FROM given

-- to_screen --
-- Those of these units that a review or a draft rule bears on.
SELECT id FROM units u WHERE id = ANY(%(units)s::bigint[]) AND (
    EXISTS (SELECT FROM draft_rules WHERE team_id = u.team_id OR team_id IS NULL)
    OR EXISTS (SELECT FROM unit_items m JOIN reviews USING (item_id) WHERE m.unit_id = u.id OFFSET 0)
    OR (EXISTS (SELECT FROM reviews) AND (SELECT copy_of IS NOT NULL FROM items WHERE id = u.item_id)))
ORDER BY id

-- copy_passages --
COPY passages (id, unit_id, record) FROM STDIN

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
