-- path --
-- The path of subject k, spelled as its index is. A document that has not been filed yet lies at the top.
(coalesce(k.record->'filing'->>'path', 'folders/') COLLATE "C")

-- name --
((k.record->>'key') COLLATE "C")

-- readable --
-- The documents that the reader has a page for. Each row is checked alone, so that a scan in order can stop early.
SELECT {folders.path} AS path, {folders.name} AS name, k.record->>'name' AS title, k.record->'filing' AS filing, '' AS type,
    (k.record->'source'->>'url') COLLATE "C" AS url, k.unit_id AS unit, ARRAY(SELECT rendition_id FROM unit_items WHERE unit_id = k.unit_id) AS sources
FROM subjects k
WHERE NOT k.record ? 'redirect' AND {access.is_readable} AND (
    SELECT true FROM units u WHERE u.id = k.unit_id
        AND ((SELECT true FROM claims WHERE unit_id = u.id AND {wiki_reader.counted} LIMIT 1) OR {wiki_reader.overruled}))

-- stored --
-- The same for the pages of the team's repo, which come from revisions.
SELECT area AS path, slug AS name, title, filing, type, '' AS url, 0 AS unit, summary_revisions AS sources
FROM pages WHERE team_id = %(team)s AND area IS NOT NULL

-- below --
path >= %(path)s AND path < %(path)s::text || chr(1114111)

-- sampled --
-- Follows a query named `found`. Short titles tend to name the main things, and more of them fit on a line.
SELECT * FROM (
    SELECT *, row_number() OVER (
        PARTITION BY path ORDER BY NOT coalesce(filing ? 'is_index', false), length(title), title COLLATE "C", name, url) AS place
    FROM found) ranked
WHERE place <= %(samples)s ORDER BY path, place

-- readable_samples --
WITH found AS (SELECT * FROM ({folders.readable}) f WHERE {folders.below}) {folders.sampled}

-- stored_samples --
WITH found AS (SELECT * FROM ({folders.stored}) f WHERE {folders.below}) {folders.sampled}

-- first_and_last --
(SELECT * FROM found ORDER BY path, name, unit LIMIT 1) UNION (SELECT * FROM found ORDER BY path DESC, name DESC, unit DESC LIMIT 1)
ORDER BY path, name

-- readable_ends --
WITH found AS NOT MATERIALIZED (SELECT * FROM ({folders.readable}) f WHERE {folders.below}) {folders.first_and_last}

-- stored_ends --
WITH found AS NOT MATERIALIZED (SELECT * FROM ({folders.stored}) f WHERE {folders.below}) {folders.first_and_last}

-- readable_at --
SELECT * FROM ({folders.readable}) f WHERE path = %(path)s

-- stored_at --
SELECT * FROM ({folders.stored}) f WHERE path = %(path)s LIMIT %(limit)s

-- neighbours --
WITH found AS NOT MATERIALIZED ({folders.readable_at})
(SELECT * FROM found WHERE name < %(name)s ORDER BY name DESC, url DESC LIMIT %(limit)s)
UNION ALL
(SELECT * FROM found WHERE name >= %(name)s ORDER BY name, url LIMIT %(limit)s)

-- filing --
SELECT record->'filing' FROM subjects WHERE unit_id = %(unit)s

-- addresses --
SELECT unit_id, ARRAY(SELECT key FROM unnest(keys) AS key WHERE starts_with(key, '@')) AS keys
FROM subjects WHERE unit_id = ANY(%(units)s::bigint[])

-- subject_keys --
-- In order, the keys that may name a page that is no document's.
SELECT key FROM (
    (SELECT DISTINCT key FROM (SELECT unit_id, key FROM mentions WHERE named) m {wiki_reader.next_keys})
    UNION
    (SELECT DISTINCT key FROM entities {wiki_reader.next_keys})
) AS candidates ORDER BY key LIMIT %(limit)s

-- keys_of_people --
SELECT DISTINCT key FROM entities k WHERE record->>'type' = 'person' AND {access.is_readable}

-- revisions_of --
SELECT i.public_id, r.number FROM ({access.items_of}) i JOIN revisions r ON r.id = i.revision_id
WHERE i.rendition_id = ANY(%(renditions)s::bigint[])

-- summaries --
SELECT slug, summary FROM pages WHERE team_id = %(team)s AND slug = ANY(%(slugs)s::text[])

-- changed --
SELECT DISTINCT area AS path, title FROM changed_pages WHERE team_id = %(team)s AND area IS NOT NULL

-- unfiled --
SELECT unit_id FROM subjects WHERE NOT record ? 'filing' ORDER BY unit_id

-- file --
-- A page's type decides which draft rules apply to it.
WITH filed AS (
    UPDATE subjects s SET record = s.record - 'resembles' || given.fields
    FROM jsonb_to_recordset(%(rows)s::jsonb) AS given (unit bigint, fields jsonb)
    WHERE s.unit_id = given.unit AND NOT s.record ? 'filing' RETURNING unit_id
), screened AS (UPDATE units SET unscreened = true WHERE id IN (TABLE filed) AND EXISTS (SELECT FROM draft_rules))
INSERT INTO stale_keys SELECT team_id, keys FROM units WHERE id IN (TABLE filed)
