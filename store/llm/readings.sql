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

-- set_last_error --
UPDATE units SET setback = %(reason)s WHERE id = %(unit)s
