-- unread --
SELECT id FROM ({access.sendable}) u WHERE reading IS DISTINCT FROM %(reading)s ORDER BY id

-- still_sendable --
SELECT count(*) = cardinality(%(units)s::bigint[]) FROM ({access.sendable}) u WHERE id = ANY(%(units)s::bigint[])

-- unlinked --
SELECT id AS unit, team_id AS team, audience_id AS audience, arrival FROM ({access.sendable}) u WHERE NOT linked ORDER BY arrival

-- mark_read --
-- If it was read late, those that arrived after it have not been compared with it.
WITH read AS (
    UPDATE units SET reading = %(reading)s, linked = CASE WHEN %(linkable)s THEN false END WHERE id = %(unit)s
    RETURNING team_id, arrival
)
UPDATE units u SET linked = false FROM read
WHERE %(linkable)s AND u.linked AND u.team_id = read.team_id AND u.arrival > read.arrival

-- mark_linked --
UPDATE units SET linked = true, setback = NULL WHERE id = %(unit)s

-- set_back --
UPDATE units SET setback = %(reason)s WHERE id = %(unit)s

-- previous_text --
SELECT n.text FROM units u JOIN unit_items m ON m.unit_id = u.id JOIN renditions n ON n.id = m.rendition_id
WHERE u.item_id = %(item)s AND u.until IS NOT NULL ORDER BY u.until DESC LIMIT 1

-- earlier --
-- What a unit is compared with, in circles that cannot displace each other: each audience is one, except that
-- the others that all employees can read share circle 0.
SELECT u.id, u.arrival, CASE WHEN u.audience_id <> %(audience)s
    AND u.audience_id IN (SELECT audience_id FROM ({access.in_force}) g WHERE principal = ANY(%(all)s::text[]))
    THEN 0 ELSE u.audience_id END AS circle
FROM ({access.sendable}) u WHERE u.team_id = %(team)s AND u.arrival < %(arrival)s

-- entities --
SELECT position, record::text FROM entities WHERE unit_id = %(unit)s ORDER BY position

-- twin_candidates --
-- Earlier entities with a like name. Of those with one name, type and circle, the first and the last.
SELECT unit_id, position, record::text, circle FROM (
    SELECT e.*, u.arrival, u.circle, row_number() OVER alike AS place, lead(true) OVER alike AS followed
    FROM entities e JOIN ({readings.earlier}) u ON u.id = e.unit_id
    WHERE e.handles && %(handles)s::text[]
    WINDOW alike AS (PARTITION BY e.keys, e.record->>'type', u.circle ORDER BY u.arrival, e.position)
) AS found
WHERE place = 1 OR followed IS NULL ORDER BY arrival, position

-- claims --
SELECT position, record::text FROM claims WHERE unit_id = %(unit)s AND vector IS NOT NULL ORDER BY position

-- neighbours --
-- For each claim of the unit, the nearest earlier ones in each circle. Signs are compared first, which is cheap.
WITH others AS MATERIALIZED (
    SELECT c.unit_id, c.position, c.signs, u.arrival, u.circle
    FROM claims c JOIN ({readings.earlier}) u ON u.id = c.unit_id WHERE c.signs IS NOT NULL
), likely AS MATERIALIZED (
    SELECT own.position AS own, o.unit_id, o.position, o.arrival, o.circle,
        (SELECT -(own.vector <#> vector) FROM claims WHERE (unit_id, position) = (o.unit_id, o.position)) AS similarity
    FROM claims own JOIN others o ON own.signs <~> o.signs <= %(signs)s
    WHERE own.unit_id = %(unit)s
), near AS (
    SELECT *, row_number() OVER (PARTITION BY own, circle ORDER BY similarity DESC, arrival DESC, position) AS place
    FROM likely WHERE similarity >= %(least)s
)
SELECT n.own, n.unit_id, n.position, n.circle, n.similarity, c.record::text
FROM near n JOIN claims c USING (unit_id, position) WHERE place <= %(most)s ORDER BY n.own, n.circle, n.place

-- drop_links --
-- Those to a retired unit stay, for questions about the past.
DELETE FROM links l USING units u WHERE l.one_unit = %(unit)s AND u.id = l.other_unit AND u.until IS NULL

-- add_links --
INSERT INTO links SELECT kind, %(unit)s, own, unit, position, relation, pooled
FROM unnest(%(kinds)s::text[], %(owns)s::int[], %(units)s::bigint[], %(positions)s::int[], %(relations)s::text[],
    %(pooled)s::boolean[]) AS new (kind, own, unit, position, relation, pooled)

-- set_prose --
WITH old AS (DELETE FROM prose WHERE team_id = %(team)s AND page_key = ANY(%(keys)s::text[]))
INSERT INTO prose SELECT %(team)s, key, record::jsonb FROM unnest(%(pages)s::text[], %(records)s::text[]) AS new (key, record)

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
