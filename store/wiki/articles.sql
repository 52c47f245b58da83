-- for_reader --
-- Only for members: what others can read of the team's claims must not decide how their pages are worded.
FROM articles a JOIN teams t ON t.id = a.team_id
WHERE a.team_id = %(team)s AND %(as_of)s::date IS NULL AND (t.id = %(whole_team)s::bigint OR t.members && %(principals)s::text[])

-- of_page --
SELECT a.record::text {articles.for_reader} AND a.slug = %(slug)s

-- overview_keys --
SELECT a.page_key {articles.for_reader} AND a.basis IS NOT NULL

-- overviews --
SELECT a.slug, a.record::text {articles.for_reader} AND a.basis IS NOT NULL AND a.page_key = ANY(%(keys)s::text[]) ORDER BY a.slug

-- sources --
WITH found AS MATERIALIZED (
    SELECT m.rendition_id, u.id FROM unit_items m JOIN ({access.readable}) u ON u.id = m.unit_id
    WHERE m.rendition_id = ANY(%(renditions)s::bigint[]) AND {wiki_reader.shared}
), withheld (part) AS (
    -- No article rests on a picture's description.
    SELECT concat(rendition_id, span) FROM cuts WHERE rendition_id = ANY(%(renditions)s::bigint[]) AND NOT EXISTS (
        SELECT FROM claims WHERE unit_id = cuts.unit_id AND standing = 'picture' AND (record->'evidence'->'start')::integer <= lower(span))
    UNION
    SELECT id FROM claims WHERE unit_id = ANY(ARRAY(SELECT id FROM found)) AND standing NOT IN ('open', 'approved', 'picture')
)
SELECT ARRAY(SELECT rendition_id FROM found ORDER BY rendition_id) AS parsed_texts, ARRAY(SELECT id FROM found ORDER BY rendition_id) AS units,
    (SELECT coalesce(encode(sha256(convert_to(string_agg(part, ' ' ORDER BY part COLLATE "C"), 'UTF8')), 'hex'), '') FROM withheld) AS withheld

-- any_read_by_this_release --
SELECT EXISTS (SELECT FROM units u WHERE id = ANY(%(units)s::bigint[]) AND reading <> '' AND NOT {readings.is_from_first_release})

-- is_due --
-- Page p, whose article is a. One that still stands is written at most twice a day, and the team's overview once.
p.prose_size > 0 AND p.style IS DISTINCT FROM %(style)s::text AND NOT coalesce(
    a.written_on = %(day)s AND a.record->>'style' = %(style)s::text AND (a.times > 1 OR p.type = 'overview'), false)

-- due --
SELECT p.key FROM pages p LEFT JOIN articles a USING (team_id, slug) WHERE p.team_id = %(team)s AND {articles.is_due}
GROUP BY p.key ORDER BY bool_and(a.slug IS NOT NULL), p.key

-- pages_by_model --
SELECT key, slug, type, filing, git_hash, cardinality(revisions) AS sources FROM pages
WHERE team_id = %(team)s AND article AND filing IS NOT NULL ORDER BY slug

-- stored_overviews --
SELECT page_key AS key, slug, basis, coalesce(record->>'digest', '') AS digest, coalesce(record->>'style', '') AS style, written_on
FROM articles WHERE team_id = %(team)s AND basis IS NOT NULL

-- save --
INSERT INTO articles AS a VALUES (%(team)s, %(slug)s, %(key)s, %(record)s::jsonb, %(day)s, 1, %(basis)s)
ON CONFLICT (team_id, slug) DO UPDATE SET page_key = excluded.page_key, record = excluded.record, written_on = excluded.written_on,
    times = CASE WHEN a.written_on = excluded.written_on THEN a.times + 1 ELSE 1 END, basis = excluded.basis

-- without_page --
SELECT DISTINCT page_key FROM articles a WHERE team_id = %(team)s AND (basis IS NULL OR record ? 'citations')
    AND NOT EXISTS (SELECT FROM pages WHERE (team_id, slug) = (a.team_id, a.slug))

-- set_basis --
UPDATE articles SET basis = %(basis)s WHERE team_id = %(team)s AND slug = %(slug)s

-- drop --
DELETE FROM articles WHERE team_id = %(team)s AND page_key = ANY(%(keys)s::text[]) AND slug <> ALL(%(keep)s::text[])
    AND (basis IS NULL OR record ? 'citations')

-- drop_overview --
WITH dropped AS (DELETE FROM articles WHERE team_id = %(team)s AND slug = %(slug)s RETURNING page_key)
INSERT INTO stale_keys SELECT %(team)s, ARRAY[page_key] FROM dropped

-- take_section_prose --
WITH taken AS (DELETE FROM prose WHERE team_id = %(team)s RETURNING *)
SELECT page_key, record::text FROM taken ORDER BY 1, 2

-- count_rejects --
(SELECT coalesce(sum(jsonb_array_length(record->'rejects')), 0)::bigint FROM articles WHERE record ? 'rejects')
