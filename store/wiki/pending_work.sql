-- version --
SELECT version FROM pipeline

-- adopt_version --
-- Under other rules, everything is derived again. Embeddings of unchanged texts are reused.
WITH changed AS (UPDATE pipeline SET version = %(version)s WHERE version <> %(version)s RETURNING version)
UPDATE items SET pending = true, failure = NULL WHERE live AND (NOT pending OR failure IS NOT NULL) AND EXISTS (TABLE changed)

-- wanted --
-- Item i is pending, and is among those that this run is for.
i.pending AND (%(only)s::bigint[] IS NULL OR i.id = ANY(%(only)s::bigint[]))

-- count_pending --
SELECT count(*) FILTER (WHERE kind = 'file') AS files, count(*) FILTER (WHERE kind = 'message') AS messages
FROM items i WHERE {pending_work.wanted} AND i.live

-- unusable --
-- Deleted, or an unreadable file.
SELECT i.id FROM items i WHERE {pending_work.wanted} AND (NOT i.live OR i.kind = 'file' AND {kept_texts.kept} IS NULL AND EXISTS (
    SELECT FROM best_renditions WHERE revision_id = i.head_id AND parser = %(parser)s AND error IS NOT NULL))

-- current --
SELECT i.id AS item_id, i.public_id, i.kind, i.origin, i.team_id, i.audience_id, r.number,
    coalesce({kept_texts.kept}, n.same_as, n.id) AS rendition_id, c.about
FROM items i
JOIN revisions r ON r.id = i.head_id
JOIN revision_contents c ON c.revision_id = r.id
JOIN best_renditions n ON n.revision_id = r.id AND n.parser = %(parser)s AND (n.error IS NULL OR {kept_texts.kept} IS NOT NULL)

-- pending_files --
SELECT i.id FROM items i WHERE {pending_work.wanted} AND i.kind = 'file' ORDER BY i.id

-- pending_among --
{pending_work.current} WHERE i.id = ANY(%(items)s::bigint[]) AND i.pending

-- pending_channels --
SELECT origin FROM items i WHERE {pending_work.wanted} AND i.kind = 'message' AND i.live
GROUP BY origin ORDER BY count(*) DESC, origin

-- current_messages --
SELECT i.id AS item_id, i.public_id, i.kind, i.origin, i.team_id, i.audience_id, n.id AS rendition_id,
    (SELECT number FROM revisions WHERE id = i.head_id), (SELECT about FROM revision_contents WHERE revision_id = i.head_id)
FROM unnest(%(items)s::bigint[]) AS wanted (id), LATERAL (SELECT * FROM items WHERE id = wanted.id LIMIT 1) i,
    LATERAL (
        SELECT coalesce({kept_texts.kept}, same_as, id) AS id FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s LIMIT 1) n

-- messages --
SELECT i.id AS item_id, n.id AS parsed_text_id, i.ts, i.thread
FROM items i, LATERAL (
    SELECT coalesce({kept_texts.kept}, same_as, id) AS id FROM renditions
    WHERE revision_id = i.head_id AND parser = %(parser)s AND (text <> '' OR {kept_texts.kept} IS NOT NULL) LIMIT 1) n
WHERE i.origin = %(origin)s AND ARRAY[i.team_id, i.audience_id] = ARRAY[%(team)s, %(audience)s]::bigint[] AND i.kind = 'message'

-- in_thread --
-- An export made before the first reply does not mark the parent.
(i.thread IS NOT NULL OR EXISTS (
    SELECT FROM items reply WHERE reply.origin = i.origin AND reply.thread = i.ts
        AND ARRAY[reply.team_id, reply.audience_id] = ARRAY[i.team_id, i.audience_id]
        AND (SELECT text <> '' FROM renditions WHERE revision_id = reply.head_id AND parser = %(parser)s LIMIT 1)
    OFFSET 0))

-- pending_threaded --
{pending_work.messages} AND {pending_work.wanted} AND {pending_work.in_thread} AND i.ts > %(after)s ORDER BY i.ts LIMIT %(limit)s

-- threads --
SELECT m.* FROM unnest(%(threads)s::numeric[]) AS wanted (ts), LATERAL (
    {pending_work.messages} AND i.thread = wanted.ts
    UNION ALL
    {pending_work.messages} AND i.ts = wanted.ts AND i.thread IS NULL
    OFFSET 0) m

-- unthreaded --
{pending_work.messages} AND NOT {pending_work.in_thread}

-- first_pending_unthreaded --
{pending_work.unthreaded} AND {pending_work.wanted} ORDER BY i.ts LIMIT 1

-- unthreaded_before --
{pending_work.unthreaded} AND i.ts < %(ts)s ORDER BY i.ts DESC LIMIT %(limit)s

-- unthreaded_from --
{pending_work.unthreaded} AND i.ts >= %(ts)s ORDER BY i.ts LIMIT %(limit)s

-- unit_starts --
SELECT item_id FROM units WHERE item_id = ANY(%(items)s::bigint[])

-- members --
{pending_work.current}
JOIN unit_items m ON m.item_id = i.id AND m.rendition_id = coalesce({kept_texts.kept}, n.same_as, n.id)
WHERE m.unit_id = %(unit)s ORDER BY (c.about->'details'->>'ts')::numeric

-- stored_members --
SELECT i.id AS item_id, i.public_id, i.kind, i.origin, i.team_id, i.audience_id, r.number, m.rendition_id, c.about
FROM unit_items m JOIN items i ON i.id = m.item_id JOIN renditions n ON n.id = m.rendition_id
JOIN revisions r ON r.id = n.revision_id JOIN revision_contents c ON c.revision_id = r.id
WHERE m.unit_id = %(unit)s ORDER BY (c.about->'details'->>'ts')::numeric

-- unparsed_files --
SELECT i.id AS item_id, i.head_id AS revision, c.blob, c.about->>'media_type' AS media_type,
    {parsed.passwords} AS passwords, {parsed.passwords_hash} AS passwords_hash
FROM items i JOIN revision_contents c ON c.revision_id = i.head_id
WHERE {pending_work.wanted} AND i.kind = 'file' AND i.id > %(after)s AND NOT {parsed.tried}
ORDER BY i.id LIMIT %(limit)s

-- unparsed_messages --
-- Statements about messages use a subquery for each row, not a join. While a channel is first synced, the planner has
-- no statistics for it, and a join may read the whole channel for every few messages.
SELECT i.id, i.ts, i.head_id AS revision, c.blob, c.about->>'media_type' AS media_type,
    (SELECT content FROM blobs WHERE digest = c.blob AND size <= %(largest)s) AS content
FROM (
    SELECT id, ts, head_id FROM items i
    WHERE {pending_work.wanted} AND origin = %(origin)s AND kind = 'message' AND live
        AND ts >= %(ts)s AND (ts > %(ts)s OR id > %(id)s)
        AND (SELECT id FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s LIMIT 1) IS NULL
    ORDER BY ts, id LIMIT %(limit)s
) i, LATERAL (SELECT blob, about FROM revision_contents WHERE revision_id = i.head_id LIMIT 1) c
ORDER BY i.ts, i.id

-- empty_messages --
SELECT i.id FROM items i WHERE {pending_work.wanted} AND i.origin = %(origin)s AND i.kind = 'message'
    AND (SELECT text = '' FROM renditions WHERE revision_id = i.head_id AND parser = %(parser)s LIMIT 1) AND {kept_texts.kept} IS NULL

-- channel_acls --
SELECT DISTINCT team_id AS team, audience_id AS acl FROM items i
WHERE {pending_work.wanted} AND i.origin = %(origin)s AND i.kind = 'message' AND i.live
