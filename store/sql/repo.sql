-- take_stale --
WITH taken AS (DELETE FROM stale_keys WHERE team_id = %(team)s RETURNING keys)
SELECT DISTINCT unnest(keys) FROM taken

-- unsettled --
-- Pages that may change though none of their units did: prose that waits for a model, and saved answers.
SELECT key FROM pages WHERE team_id = %(team)s AND prose_size > 0 AND style IS DISTINCT FROM %(style)s::text
    AND %(style)s::text IS NOT NULL
UNION
SELECT key FROM saved_answers WHERE team_id = %(team)s
UNION
SELECT key FROM pages WHERE team_id = %(team)s AND type = 'answer'

-- keep_stale --
INSERT INTO stale_keys VALUES (%(team)s, ARRAY[%(key)s::text])

-- outdate --
INSERT INTO stale_keys SELECT team_id, array_agg(key) FROM pages GROUP BY team_id

-- reached_by --
SELECT key, keys, article FROM pages
WHERE team_id = %(team)s AND EXISTS (SELECT FROM unnest(keys) AS own WHERE own = ANY(%(keys)s::text[]))

-- consulting --
SELECT DISTINCT key FROM pages
WHERE team_id = %(team)s AND EXISTS (SELECT FROM unnest(consulted) AS own WHERE own = ANY(%(keys)s::text[]))

-- consulting_articles --
SELECT DISTINCT key FROM pages
WHERE team_id = %(team)s AND article AND EXISTS (SELECT FROM unnest(consulted) AS own WHERE own = ANY(%(keys)s::text[]))

-- named --
SELECT slug, key, title, keys FROM pages WHERE team_id = %(team)s AND key = ANY(%(keys)s::text[])

-- drop_pages --
DELETE FROM pages WHERE team_id = %(team)s AND key = ANY(%(keys)s::text[])

-- add_page --
INSERT INTO pages VALUES (%(team)s, %(slug)s, %(key)s, %(title)s, %(type)s, %(summary)s, %(keys)s, %(consulted)s,
    %(markdown)s, %(git_hash)s, %(article)s, %(prose_size)s, %(style)s)
ON CONFLICT DO NOTHING

-- add_redirect --
-- Under the key of the page that it leads to, so that they are written and dropped together.
INSERT INTO pages VALUES (%(team)s, %(slug)s, %(key)s, %(title)s, 'redirect', '', '{}', '{}', %(markdown)s, %(git_hash)s, false, 0)
ON CONFLICT DO NOTHING

-- pages --
SELECT slug, title, type, summary, git_hash FROM pages WHERE team_id = %(team)s ORDER BY slug

-- markdown --
SELECT slug, markdown FROM pages WHERE team_id = %(team)s AND slug = ANY(%(slugs)s::text[])

-- log --
-- What the whole team can read today, by the day that it was taken in. Of a deleted item, only the fact.
SELECT (r.observed_at AT TIME ZONE 'UTC')::date AS day, i.live, i.kind,
    CASE WHEN NOT i.live THEN '' WHEN i.kind = 'file' THEN s.record->>'name' ELSE '#' || (c.about->>'path') END AS title,
    CASE WHEN i.live AND i.kind = 'file' THEN c.about->>'path' END AS path,
    CASE WHEN i.live AND i.kind = 'file' THEN r.number END AS revision,
    count(*) AS count
FROM items i
JOIN team_audiences t USING (team_id, audience_id)
JOIN revisions r ON r.item_id = i.id AND (r.id = i.head_id OR (i.live AND i.kind = 'file' AND r.seal IS NOT NULL))
LEFT JOIN revision_contents c ON c.revision_id = i.head_id
LEFT JOIN units u ON u.item_id = i.id AND i.kind = 'file' AND u.until IS NULL
LEFT JOIN subjects s ON s.unit_id = u.id AND s.record->>'redirect' IS NULL
WHERE i.team_id = %(team)s AND (NOT i.live OR i.kind = 'message' OR s.unit_id IS NOT NULL)
GROUP BY 1, 2, 3, 4, 5, 6
ORDER BY max(r.id) DESC LIMIT %(limit)s

-- passes --
SELECT (at AT TIME ZONE 'UTC')::date AS day, pages, faults, fixed, queries FROM lint_passes WHERE team_id = %(team)s
ORDER BY id DESC LIMIT %(limit)s
