-- unread --
-- Newest first. Each conversation is listed with its channel, so that those of one channel can share a prompt.
SELECT u.id, u.audience_id AS acl, CASE WHEN i.kind = 'message' THEN i.origin END AS channel
FROM ({access.sendable}) u JOIN items i ON i.id = u.item_id
WHERE {readings.is_unread} OR (%(again)s AND {readings.is_from_first_release})
ORDER BY u.since DESC, u.arrival DESC

-- is_unread --
-- What version 0.1.0 read stands until an admin accepts the price of reading it again.
u.reading IS DISTINCT FROM %(reading)s AND NOT {readings.is_from_first_release}

-- is_from_first_release --
u.reading IS NOT DISTINCT FROM '0.1.0'

-- from_first_release --
SELECT i.public_id AS item, i.kind, c.about->>'path' AS path, {kept_texts.reviewed} AS reviewed, true AS read_by_model
FROM units u JOIN items i ON i.id = u.item_id JOIN revision_contents c ON c.revision_id = i.head_id
WHERE u.until IS NULL AND {readings.is_from_first_release} ORDER BY i.kind, path, i.id

-- release --
UPDATE units u SET reading = '' FROM items i WHERE i.id = u.item_id AND {readings.is_from_first_release}
    AND (%(items)s::text[] IS NULL OR i.public_id = ANY(%(items)s::text[]))

-- approvals_at_stake --
{kept_texts.count_approved} AND u.reading = ''

-- is_backlog_accepted --
SELECT backlog_accepted FROM pipeline

-- accept_backlog --
UPDATE pipeline SET backlog_accepted = %(accepted)s WHERE backlog_accepted <> %(accepted)s

-- unread_size --
SELECT coalesce(sum(length(n.text)), 0)::bigint
FROM ({access.sendable}) u JOIN unit_items m ON m.unit_id = u.id JOIN renditions n ON n.id = m.rendition_id WHERE {readings.is_unread}

-- with_entities --
SELECT unit_id, array_agg(rendition_id) AS parsed_texts FROM unit_items WHERE unit_id = ANY(ARRAY(
    SELECT unit_id FROM unit_items m WHERE rendition_id = ANY(%(renditions)s::bigint[])
        AND (SELECT true FROM entities WHERE unit_id = m.unit_id LIMIT 1)))
GROUP BY unit_id

-- claims --
SELECT (record - '{compatible,remainder}'::text[])::text AS record, vector::real[] AS vector FROM claims
WHERE unit_id = %(unit)s AND standing <> 'picture' ORDER BY position

-- still_sendable --
SELECT count(*) = cardinality(%(units)s::bigint[]) FROM ({access.sendable}) u WHERE id = ANY(%(units)s::bigint[])

-- mark_read --
-- If it was read late, those that arrived after it have not been compared with it.
WITH read AS (
    UPDATE units SET reading = %(reading)s, linked = CASE WHEN %(linkable)s THEN false END WHERE id = %(unit)s
    RETURNING team_id, arrival
)
UPDATE units u SET linked = false FROM read
WHERE %(linkable)s AND u.linked AND u.team_id = read.team_id AND u.arrival > read.arrival

-- previous_text --
SELECT n.text FROM units u JOIN unit_items m ON m.unit_id = u.id JOIN renditions n ON n.id = m.rendition_id
WHERE u.item_id = %(item)s AND u.until IS NOT NULL ORDER BY u.until DESC LIMIT 1

-- set_last_error --
UPDATE units SET setback = %(reason)s WHERE id = %(unit)s
