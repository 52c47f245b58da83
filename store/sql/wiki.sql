-- shared --
EXISTS (SELECT FROM team_audiences WHERE team_id = u.team_id AND audience_id = u.audience_id)

-- subjects --
SELECT s.unit_id, s.record::text, {wiki.shared} AS shared
FROM subjects s JOIN ({access.readable}) u ON u.id = s.unit_id
WHERE s.keys && %(keys)s::text[] OR s.refers && %(refers)s::text[]

-- tallies --
-- The weights are those of schema.derived.Weight.
SELECT m.key,
    count(*) FILTER (WHERE m.weight > 0) AS statements,
    count(DISTINCT m.unit_id) FILTER (WHERE m.weight > 0 AND m.voice <> 'document') AS conversations,
    count(DISTINCT m.unit_id) FILTER (WHERE m.voice = 'document' AND m.weight = 3 AND m.named) AS featured,
    count(*) FILTER (WHERE m.weight > 0 AND m.voice = 'link') AS links,
    count(*) FILTER (WHERE m.weight = 0) AS nearby,
    count(DISTINCT m.unit_id) AS units,
    bool_or(m.weight = 4) AS declared,
    array_agg(m.name) FILTER (WHERE m.named) AS names
FROM mentions m JOIN ({access.readable}) u ON u.id = m.unit_id
WHERE m.key = ANY(%(keys)s::text[])
GROUP BY m.key
HAVING bool_or(m.named) AND NOT bool_or(m.voice = 'person')

-- keys --
SELECT key FROM (
    SELECT s.record->>'key' COLLATE "C" AS key FROM subjects s JOIN ({access.readable}) u ON u.id = s.unit_id
    UNION
    SELECT m.key FROM mentions m JOIN ({access.readable}) u ON u.id = m.unit_id WHERE m.named
) AS candidates
WHERE key >= %(start)s ORDER BY key LIMIT %(limit)s

-- claims --
SELECT c.record::text FROM claims c JOIN ({access.readable}) u ON u.id = c.unit_id
WHERE c.unit_id = %(unit)s ORDER BY c.position

-- mentioned_by --
SELECT DISTINCT m.key FROM mentions m JOIN ({access.readable}) u ON u.id = m.unit_id
WHERE m.unit_id = ANY(%(units)s::bigint[])

-- remarks --
SELECT c.unit_id AS unit, c.record::text, found.weight, found.named, {wiki.shared} AS shared,
    ARRAY(SELECT key FROM mentions WHERE unit_id = c.unit_id AND position = c.position AND voice <> 'document' AND weight > 0) AS keys,
    (SELECT record->>'key' FROM subjects WHERE unit_id = c.unit_id) AS home
FROM (
    SELECT unit_id, position, max(weight) AS weight, bool_or(named) AS named
    FROM mentions WHERE key = ANY(%(keys)s::text[]) GROUP BY 1, 2
) AS found
JOIN claims c USING (unit_id, position)
JOIN ({access.readable}) u ON u.id = c.unit_id

-- keys_at --
SELECT s.record->>'key' AS key FROM subjects s JOIN ({access.readable}) u ON u.id = s.unit_id
WHERE s.unit_id = %(unit)s
UNION
SELECT m.key FROM mentions m JOIN claims c USING (unit_id, position) JOIN ({access.readable}) u ON u.id = m.unit_id
WHERE m.unit_id = %(unit)s AND m.voice <> 'document' AND (c.record->'evidence'->'rendition')::bigint = %(rendition)s
