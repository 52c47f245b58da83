-- add --
INSERT INTO page_index
SELECT %(team)s, key, kind, unit, answer, slug, units, names, summary, name_keys, array_to_tsvector(name_terms), array_to_tsvector(terms)
FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (key text, kind text, unit bigint, answer text, slug text, units bigint[],
    names text[], summary text, name_keys text[], name_terms text[], terms text[])

-- drop_documents --
DELETE FROM page_index WHERE unit_id = ANY(%(units)s::bigint[])

-- documents --
SELECT s.unit_id, s.record::text, ARRAY(
    SELECT record::text FROM claims WHERE unit_id = u.id AND position < %(claims)s AND standing IN ('open', 'approved')
    ORDER BY position) AS claims
FROM subjects s JOIN units u ON u.id = s.unit_id WHERE u.id = ANY(%(units)s::bigint[]) AND u.team_id = %(team)s AND u.until IS NULL

-- drop_answer --
DELETE FROM page_index WHERE answer_id = %(id)s

-- unindexed_answers --
SELECT record::text FROM saved_answers s WHERE team_id = %(team)s AND NOT EXISTS (SELECT FROM page_index WHERE answer_id = s.id)

-- take_restricted --
DELETE FROM page_index WHERE team_id = %(team)s AND units IS NOT NULL AND slug IS NULL
    AND (key = ANY(%(keys)s::text[]) OR units && %(units)s::bigint[])
RETURNING key

-- has_restricted --
SELECT EXISTS (
    SELECT FROM audiences a WHERE NOT EXISTS (SELECT FROM team_audiences WHERE team_id = %(team)s AND audience_id = a.id)
        AND EXISTS (SELECT FROM items WHERE audience_id = a.id AND team_id = %(team)s))

-- entries --
SELECT team_id, key, kind, unit_id, answer_id, slug, units, names, summary FROM page_index WHERE team_id = ANY(%(teams)s::bigint[])

-- by_name --
(name_terms @@ %(all)s::tsquery OR name_terms @@ %(pairs)s::tsquery OR name_keys && %(keys)s::text[])

-- matching --
-- Access is checked in order of rank until there are enough, so that what the reader cannot read takes no place.
-- A generated page may be named from other units for another reader, so only their catalog can rule it out.
SELECT * FROM (
    ({page_index.entries} AND {page_index.by_name} ORDER BY %(whole)s = ANY(name_keys) DESC, name_terms @@ %(all)s::tsquery DESC,
        name_keys && %(keys)s::text[] DESC, length(name_terms), names, key)
    UNION ALL
    ({page_index.entries} AND terms @@ %(all)s::tsquery AND NOT {page_index.by_name} ORDER BY length(terms), names, key)
    OFFSET 0
) e WHERE kind IS NOT NULL OR (
    SELECT true FROM (
        SELECT unnest(coalesce(e.units, ARRAY[e.unit_id]))
        UNION ALL SELECT unit_id FROM mentions WHERE key = e.key AND named AND e.units IS NOT NULL
        UNION ALL SELECT unit_id FROM saved_answers s JOIN unit_items ON rendition_id = s.cited[1] WHERE s.id = e.answer_id
        OFFSET 0
    ) AS k (unit_id) WHERE {access.is_readable} LIMIT 1)
LIMIT %(limit)s

-- current_teams --
-- The teams whose stored pages are up to date, and wholly open to the reader.
SELECT t.id, t.members && %(principals)s::text[] AS is_member FROM teams t WHERE id = ANY(%(teams)s::bigint[])
    AND NOT EXISTS (SELECT FROM stale_keys WHERE team_id = t.id) AND NOT EXISTS (SELECT FROM departures WHERE team_id = t.id)
    AND NOT EXISTS (SELECT FROM team_audiences WHERE team_id = t.id AND audience_id NOT IN ({access.audiences}))

-- stored --
-- Only members get a model's article, which a summary may come from.
WITH t AS MATERIALIZED ({page_index.current_teams})
SELECT wanted.at, p.slug, p.title, p.summary, p.summary_revisions AS revisions
FROM jsonb_to_recordset(%(rows)s::jsonb) AS wanted (at integer, team bigint, key text, slug text, unit bigint) JOIN t ON t.id = wanted.team,
LATERAL (
    SELECT * FROM pages WHERE team_id = t.id AND slug = wanted.slug
    UNION ALL
    SELECT * FROM pages WHERE wanted.unit IS NOT NULL AND ctid = ANY(ARRAY(SELECT ctid FROM pages WHERE keys @> ARRAY[wanted.key]))
        AND team_id + 0 = t.id AND type <> 'part'
        AND EXISTS (SELECT FROM units u JOIN items i ON i.id = u.item_id WHERE u.id = wanted.unit AND i.audience_id IN (
            SELECT audience_id FROM team_audiences WHERE team_id = t.id))
) p WHERE t.is_member OR NOT p.article

-- is_screened --
SELECT EXISTS (SELECT FROM claims WHERE unit_id = %(unit)s AND position < %(claims)s AND (review_id IS NOT NULL OR standing <> 'open'))
    OR EXISTS (SELECT FROM stale_keys WHERE %(key)s = ANY(keys))

-- revisions --
SELECT i.public_id, r.number FROM revisions r JOIN items i ON i.id = r.item_id WHERE r.id = ANY(%(revisions)s::bigint[])
