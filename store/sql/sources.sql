-- teams --
SELECT id, name, members FROM teams ORDER BY name

-- set_team --
INSERT INTO teams (name, members) VALUES (%(name)s, %(members)s)
ON CONFLICT (name) DO UPDATE SET members = excluded.members

-- all --
SELECT s.id, s.name, s.kind, s.location, t.name AS team, s.cursor, s.as_of, s.skipped, s.error, s.synced_at,
    s.never_send
FROM sources s JOIN teams t ON t.id = s.team_id

-- active --
{sources.all} WHERE s.removed_at IS NULL ORDER BY s.name

-- last_removed --
{sources.all} WHERE s.removed_at IS NOT NULL AND s.location = %(location)s ORDER BY s.id DESC LIMIT 1

-- add --
INSERT INTO sources (name, kind, location, team_id)
SELECT %(name)s, %(kind)s, %(location)s, id FROM teams WHERE name = %(team)s
RETURNING id

-- move --
UPDATE sources SET team_id = (SELECT id FROM teams WHERE name = %(team)s) WHERE id = %(id)s

-- set_never_send --
UPDATE sources SET never_send = %(never)s WHERE id = %(id)s AND never_send <> %(never)s

-- remove --
UPDATE sources SET removed_at = now() WHERE id = %(id)s

-- advance --
UPDATE sources SET cursor = %(cursor)s, as_of = %(as_of)s, skipped = %(skipped)s, error = NULL, synced_at = now()
WHERE id = %(id)s

-- confirm --
UPDATE sources SET error = NULL, synced_at = now() WHERE id = %(id)s

-- fail --
UPDATE sources SET error = %(error)s WHERE id = %(id)s

-- held --
SELECT count(*) AS items, coalesce(sum(n.redactions), 0) AS redactions,
    coalesce(jsonb_agg(jsonb_build_object('path', c.about->>'path', 'reason', coalesce(n.error, i.failure))
        ORDER BY c.about->>'path') FILTER (WHERE c.about IS NOT NULL), '[]') AS unreadable
FROM holdings h
JOIN items i ON i.id = h.item_id AND i.live
LEFT JOIN renditions n ON n.revision_id = i.head_id AND n.parser = %(parser)s
LEFT JOIN revision_contents c ON c.revision_id = i.head_id AND coalesce(n.error, i.failure) IS NOT NULL
WHERE h.source_id = %(id)s

-- readers --
SELECT a.label, a.doubt, ARRAY(SELECT principal FROM grants WHERE audience_id = a.id ORDER BY 1) AS principals
FROM audiences a JOIN audience_statements s ON s.audience_id = a.id WHERE s.source_id = %(id)s ORDER BY a.label

-- team_figures --
SELECT (SELECT count(*) FROM pages WHERE team_id = %(team)s) AS pages,
    (SELECT count(*) FROM items WHERE team_id = %(team)s AND live
        AND audience_id <> ALL(%(shared)s::bigint[])) AS withheld

-- backlog --
SELECT (SELECT count(*) FROM items WHERE pending) AS items,
    (SELECT count(*) FROM ({embeddings.waiting}) AS waiting) AS embeddings,
    (SELECT count(DISTINCT team_id) FROM stale_keys) AS wikis
