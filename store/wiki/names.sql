-- counts --
-- The weights are those of schema.derived.MentionWeight. Only a statement that the reader gets can spell a title.
WITH seen AS (
    SELECT m.* FROM mentions m JOIN ({access.readable}) u ON u.id = m.unit_id
    WHERE m.key = ANY(ARRAY(SELECT key FROM mentions WHERE key = ANY(%(keys)s::text[]) AND named GROUP BY key))
        AND {access.said} AND (m.voice = 'person' OR ({wiki_reader.counted} AND m.weight > 0))
        AND (m.standing <> 'open' OR m.voice = 'person' OR %(drafts)s
            OR NOT EXISTS (SELECT FROM draft_rules WHERE type = 'topic' AND (team_id = u.team_id OR team_id IS NULL)))
), stated AS (
    SELECT key, array_agg(name) FILTER (WHERE named) AS spellings,
        count(*) FILTER (WHERE weight > 0) AS statements,
        count(*) FILTER (WHERE weight >= 3 AND voice <> 'link') AS about,
        coalesce(sum(CASE voice WHEN 'document' THEN 1 ELSE 0.2 END)
            FILTER (WHERE weight > 0 AND NOT named AND name = lower(name)), 0)::float AS lower,
        bool_or(voice = 'person') AS speaks
    FROM seen GROUP BY key HAVING bool_or(named)
), used AS (
    SELECT n.* FROM name_uses n JOIN ({access.readable}) u ON u.id = n.unit_id
    WHERE n.key = ANY(ARRAY(SELECT key FROM stated)) AND {access.said}
)
SELECT * FROM stated
JOIN (SELECT key, (array_agg(DISTINCT unit_id))[1:10] AS sources FROM used WHERE usage > 0 GROUP BY key) spread USING (key)
JOIN (
    SELECT key, json_agg(json_build_array(name, usage, times)) AS uses
    FROM (SELECT key, name, usage, sum(times) AS times FROM used GROUP BY 1, 2, 3) summed GROUP BY key
) listed USING (key)

-- renew --
-- A model's claims have their subjects from the model.
WITH matched AS (
    SELECT DISTINCT ON (c.position) c.position, c.said, c.standing, new.voice, new.mentions
    FROM jsonb_to_recordset(%(claims)s::jsonb) AS new (rendition bigint, start integer, quote text, voice text, mentions jsonb)
    JOIN claims c ON c.unit_id = %(unit)s AND (c.record->'evidence'->'rendition')::bigint = new.rendition
        AND (c.record->'evidence'->'start')::integer = new.start AND c.record->'evidence'->>'quote' = new.quote
    WHERE (SELECT reading IS NULL FROM units WHERE id = %(unit)s)
), unused AS (
    DELETE FROM name_uses WHERE unit_id = %(unit)s
), dropped AS (
    DELETE FROM mentions WHERE unit_id = %(unit)s AND position IN (SELECT position FROM matched)
)
INSERT INTO mentions (unit_id, position, key, name, weight, named, voice, said, standing)
SELECT %(unit)s, position, m->>0, m->>1, (m->2)::smallint, (m->3)::boolean, voice, said, standing
FROM matched, jsonb_array_elements(mentions) AS m

-- add_keys --
-- To the keys that each unit can affect.
WITH changed AS (
    UPDATE units u SET keys = ARRAY(SELECT DISTINCT unnest(u.keys || new.keys) ORDER BY 1)
    FROM (SELECT unit, array_agg(key) AS keys FROM jsonb_to_recordset(%(rows)s::jsonb) AS given (unit bigint, key text) GROUP BY 1) new
    WHERE u.id = new.unit RETURNING u.team_id, u.keys
)
INSERT INTO stale_keys TABLE changed
