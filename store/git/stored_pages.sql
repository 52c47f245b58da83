-- take_stale --
WITH taken AS (DELETE FROM stale_keys WHERE team_id = %(team)s RETURNING keys)
SELECT coalesce(json_agg(DISTINCT key COLLATE "C"), '[]') FROM taken, unnest(keys) AS key

-- saved_answer_keys --
-- Saved answers, which may change though none of their units did.
SELECT key FROM saved_answers WHERE team_id = %(team)s
UNION
SELECT key FROM pages WHERE team_id = %(team)s AND type = 'answer'

-- reached_by --
SELECT key, keys, article AS by_model FROM pages WHERE team_id = %(team)s AND ctid = ANY(ARRAY(
    SELECT p.ctid FROM {wiki_reader.wanted} JOIN pages p ON p.keys @> ARRAY[wanted.key]))

-- consulting --
SELECT DISTINCT key FROM pages WHERE team_id = %(team)s AND ctid = ANY(ARRAY(
    SELECT p.ctid FROM {wiki_reader.wanted} JOIN pages p ON p.consulted @> ARRAY[wanted.key]))

-- consulting_by_model --
{stored_pages.consulting} AND article AND EXISTS (SELECT FROM pages WHERE article)

-- unchanged_duplicate_keys --
-- An edit stores all of a file's statements again. Without this check, a sentence that a template gave to a thousand
-- files would have all their pages rendered again.
WITH said AS (
    SELECT m.key, sha256(convert_to(string_agg(
        concat(c.record #- '{evidence,source,revision}' #- '{evidence,rendition}' #- '{evidence,start}' #- '{block}',
            c.standing, c.state, c.review_id, (SELECT old_before FROM teams WHERE id = %(team)s)),
        '' ORDER BY u.item_id, c.position), 'UTF8')) AS digest
    FROM mentions m JOIN claims c USING (unit_id, position) JOIN units u ON u.id = m.unit_id
    JOIN items i ON i.id = u.item_id JOIN team_audiences t ON (t.team_id, t.audience_id) = (u.team_id, i.audience_id)
    WHERE u.team_id = %(team)s AND u.until IS NULL AND m.key = ANY(ARRAY(
        SELECT key FROM {wiki_reader.wanted} WHERE EXISTS (SELECT FROM mentions WHERE key = wanted.key OFFSET %(few)s)))
    GROUP BY m.key
), now AS (
    SELECT key, sha256(convert_to(key, 'UTF8')) AS hashed, said.digest FROM {wiki_reader.wanted} LEFT JOIN said USING (key)
), dropped AS (
    DELETE FROM echoes WHERE team_id = %(team)s AND key IN (SELECT hashed FROM now WHERE digest IS NULL)
), kept AS (
    INSERT INTO echoes AS e SELECT %(team)s, hashed, digest FROM now WHERE digest IS NOT NULL
    ON CONFLICT (team_id, key) DO UPDATE SET digest = excluded.digest WHERE e.digest <> excluded.digest
)
SELECT now.key FROM now JOIN echoes e ON (e.team_id, e.key, e.digest) = (%(team)s, now.hashed, now.digest)

-- with_outdated_disputes --
-- A dispute is stored by parsed text, so even an edit that leaves its words alone outdates it.
SELECT DISTINCT p.key FROM disputes d JOIN pages p USING (team_id, slug)
WHERE d.team_id = %(team)s AND NOT EXISTS (
    SELECT FROM unit_items m JOIN units u ON u.id = m.unit_id WHERE m.rendition_id = d.rendition_id AND u.until IS NULL)

-- expired --
SELECT DISTINCT key FROM pages WHERE team_id = %(team)s AND expires <= %(day)s

-- names --
SELECT slug, title, keys FROM pages WHERE team_id = %(team)s AND key = ANY(%(keys)s::text[])

-- drop_pages --
DELETE FROM pages WHERE team_id = %(team)s AND key = ANY(%(keys)s::text[])

-- add_page --
INSERT INTO pages (team_id, slug, key, title, type, summary, keys, consulted, markdown, git_hash, article, prose_size, style,
    revisions, summary_revisions, filing, expires)
VALUES (%(team)s, %(slug)s, %(key)s, %(title)s, %(type)s, %(summary)s, %(keys)s::text[], %(consulted)s::text[],
    %(markdown)s, %(git_hash)s, %(article)s, %(prose_size)s, %(style)s, %(revisions)s::bigint[], %(summary_revisions)s::bigint[],
    %(filing)s::jsonb, %(expires)s)
ON CONFLICT DO NOTHING

-- add_redirect --
-- Under the key of the page that it leads to, so that they are written and dropped together.
INSERT INTO pages VALUES (%(team)s, %(slug)s, %(key)s, %(title)s, 'redirect', '', '{}', '{}', %(markdown)s, %(git_hash)s, false, 0,
    NULL, %(revisions)s::bigint[])
ON CONFLICT DO NOTHING

-- pages --
SELECT slug, title, type, summary, git_hash FROM pages WHERE team_id = %(team)s ORDER BY slug

-- markdown --
SELECT slug, markdown FROM pages WHERE team_id = %(team)s AND slug = ANY(%(slugs)s::text[])

-- changed --
SELECT DISTINCT slug FROM changed_pages WHERE team_id = %(team)s

-- changed_inputs --
SELECT slug, git_hash, revisions FROM pages WHERE team_id = %(team)s AND slug = ANY(ARRAY(SELECT slug FROM ({stored_pages.changed}) c))

-- committed --
SELECT committed FROM teams WHERE id = %(team)s

-- hashes --
SELECT slug, git_hash FROM pages WHERE team_id = %(team)s AND (%(slugs)s::text[] IS NULL OR slug = ANY(%(slugs)s::text[]))

-- count --
SELECT count(area) FROM pages WHERE team_id = %(team)s

-- take_moves --
-- The days and ACLs whose counts have changed.
WITH taken AS (DELETE FROM moves WHERE team_id = %(team)s RETURNING *)
SELECT (r.observed_at AT TIME ZONE 'UTC')::date AS day, array_agg(DISTINCT audience_id) AS audiences
FROM taken JOIN revisions r ON r.id = head_id WHERE counted AND audience_id IS NOT NULL GROUP BY 1

-- count_again --
WITH old AS (
    DELETE FROM log_counts WHERE team_id = %(team)s AND day = %(day)s AND audience_id = ANY(%(audiences)s::bigint[]))
INSERT INTO log_counts
SELECT i.team_id, i.audience_id, %(day)s, i.live, i.kind,
    CASE WHEN i.live THEN '#' || (c.about->>'path') ELSE '' END, count(*), max(r.id)
FROM items i JOIN revisions r ON r.id = i.head_id AND r.item_id = i.id
LEFT JOIN revision_contents c ON c.revision_id = r.id
WHERE i.team_id = %(team)s AND i.audience_id = ANY(%(audiences)s::bigint[]) AND (i.kind <> 'file' OR NOT i.live)
    AND r.observed_at >= %(day)s::timestamp AT TIME ZONE 'UTC' AND r.observed_at < (%(day)s + 1)::timestamp AT TIME ZONE 'UTC'
GROUP BY 1, 2, 4, 5, 6

-- log --
-- What the whole team can read today, by the day that it was taken in. Of a deleted item, only the fact.
WITH latest AS (
    SELECT i.id, i.head_id, s.title FROM items i, LATERAL (
        SELECT record->>'name' AS title FROM units u JOIN subjects ON unit_id = u.id
        WHERE u.item_id = i.id AND u.until IS NULL AND record->>'redirect' IS NULL LIMIT 1) s
    WHERE i.team_id = %(team)s AND i.live AND i.kind = 'file'
        AND (SELECT true FROM team_audiences WHERE team_id = %(team)s AND audience_id = i.audience_id)
    ORDER BY i.head_id DESC LIMIT %(limit)s
), entries AS (
    SELECT (r.observed_at AT TIME ZONE 'UTC')::date AS day, true AS live, 'file' AS kind, i.title,
        (SELECT about->>'path' FROM revision_contents WHERE revision_id = i.head_id) AS path,
        r.number AS revision, 1 AS count, r.id AS last, i.head_id AS source
    FROM latest i JOIN revisions r ON r.item_id = i.id AND r.seal IS NOT NULL
    UNION ALL
    SELECT day, live, kind, title, NULL, NULL, count, last, last FROM log_counts JOIN team_audiences USING (team_id, audience_id)
    WHERE team_id = %(team)s
)
SELECT day, live, kind, title, path, revision, sum(count)::bigint AS count, max(last) AS last,
    coalesce(array_agg(source) FILTER (WHERE live), '{}') AS sources
FROM entries
GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY max(last) DESC LIMIT %(limit)s

-- passes --
SELECT (at AT TIME ZONE 'UTC')::date AS day, pages, faults, fixed, queries FROM lint_passes WHERE team_id = %(team)s
ORDER BY id DESC LIMIT %(limit)s

-- mark_stale --
INSERT INTO stale_keys VALUES (%(team)s, ARRAY[%(key)s::text])

-- add_disputes --
INSERT INTO disputes SELECT %(team)s, %(slug)s, * FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (id bigint, start integer, length integer, rival bigint)
