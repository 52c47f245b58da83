-- unread --
SELECT id FROM ({access.sendable}) u WHERE reading IS DISTINCT FROM %(reading)s ORDER BY id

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

-- figures --
SELECT count(*) FILTER (WHERE s.id IS NOT NULL AND (u.reading IS DISTINCT FROM %(reading)s OR NOT u.linked)) AS pending,
    coalesce(sum((SELECT count(*) FROM unit_items WHERE unit_id = u.id)) FILTER (WHERE s.id IS NULL), 0)::bigint AS unsent,
    (SELECT count(*) FROM pages WHERE prose_size > 0 AND style IS NULL) AS unwritten,
    coalesce(sum((SELECT count(*) FROM rejects WHERE unit_id = u.id)), 0)::bigint
        + (SELECT count(*) FROM prose WHERE record ? 'reject') AS rejected
FROM units u LEFT JOIN ({access.sendable}) s USING (id) WHERE u.until IS NULL

-- setbacks --
SELECT u.setback AS reason, count(*) AS count, min(c.about->>'path') AS path
FROM ({access.sendable}) u JOIN items i ON i.id = u.item_id JOIN revision_contents c ON c.revision_id = i.head_id
WHERE u.setback IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1

-- prose_waiting --
SELECT count(*) AS pages, coalesce(sum(prose_size), 0)::bigint AS size FROM pages
WHERE team_id = %(team)s AND prose_size > 0 AND style IS DISTINCT FROM %(style)s

-- set_last_error --
UPDATE units SET setback = %(reason)s WHERE id = %(unit)s
