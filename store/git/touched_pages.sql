-- ingest --
-- Names the ingest of revision r of item i, as the log groups them.
CASE WHEN i.kind = 'file' THEN r.id::text ELSE concat(i.audience_id, ' ', (r.observed_at AT TIME ZONE 'UTC')::date) END

-- record --
-- A page is touched by the revisions that no commit has drawn on yet, if its text is new. A file's own page comes first.
WITH gone AS (
    DELETE FROM touched_pages t WHERE team_id = %(team)s AND slug IN (SELECT slug FROM changed_pages WHERE team_id = %(team)s)
        AND NOT EXISTS (SELECT FROM pages WHERE team_id = t.team_id AND slug = t.slug AND type <> 'redirect')
)
INSERT INTO touched_pages AS t
SELECT p.team_id, {touched_pages.ingest}, p.slug, count(*) + 100 * bool_or(i.kind = 'file' AND r.id = ANY(p.summary_revisions))::integer
FROM pages p CROSS JOIN unnest(p.revisions) AS used (id) JOIN revisions r USING (id) JOIN items i ON i.id = r.item_id
WHERE p.team_id = %(team)s AND p.slug = ANY(ARRAY(SELECT slug FROM changed_pages WHERE team_id = %(team)s))
    AND p.type <> ALL(%(unnamed)s::text[])
    AND NOT EXISTS (SELECT FROM repo_inputs WHERE team_id = p.team_id AND revision_id = r.id)
    AND NOT EXISTS (
        SELECT FROM file_versions WHERE team_id = p.team_id AND path = 'pages/' || p.slug || '.md' AND blob = p.git_hash)
GROUP BY 1, 2, 3
ON CONFLICT (team_id, ingest, slug) DO NOTHING

-- of_ingests --
SELECT r.id AS ingest, t.total, p.slug, p.title, p.summary_revisions AS revisions
FROM unnest(%(revisions)s::bigint[]) AS wanted (id) JOIN revisions r USING (id) JOIN items i ON i.id = r.item_id,
    LATERAL (
        SELECT slug, weight, count(*) OVER () AS total FROM touched_pages
        WHERE team_id = %(team)s AND ingest = {touched_pages.ingest} ORDER BY weight DESC, slug LIMIT %(limit)s) t,
    LATERAL (SELECT slug, title, summary_revisions FROM pages WHERE team_id = %(team)s AND slug = t.slug LIMIT 1) p
ORDER BY r.id, t.weight DESC, t.slug
