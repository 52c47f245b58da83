-- teams --
SELECT id, name, members, owner FROM teams ORDER BY name

-- all --
SELECT s.id, s.name, s.kind, s.location, t.name AS team, s.cursor, s.options, s.secrets, s.paused, s.never_send,
    s.synced_at, s.trusted_until, s.deafness, s.retention_days, s.removed_at IS NOT NULL AS removed, s.moved_to
FROM sources s JOIN teams t ON t.id = s.team_id

-- one --
{sources.all} WHERE (s.removed_at IS NULL OR %(removed_too)s) AND s.id = %(id)s

-- active --
{sources.all} WHERE s.removed_at IS NULL ORDER BY s.name

-- last_removed --
{sources.all} WHERE s.removed_at IS NOT NULL AND s.location = %(location)s ORDER BY s.id DESC LIMIT 1

-- new_ledger_id --
(SELECT name FROM generate_series(0, (SELECT count(*) FROM sources)) AS turn, source_ledger_id(%(location)s, turn) AS name
    WHERE name NOT IN (SELECT ledger_id FROM sources) ORDER BY turn LIMIT 1)

-- add --
-- A live origin is newer than any export of it.
INSERT INTO sources (name, kind, location, team_id, as_of, ledger_id)
SELECT %(name)s, %(kind)s, %(location)s, id, CASE WHEN %(live)s THEN '{Infinity,Infinity}' ELSE '{0,0}' END::float8[],
    {sources.new_ledger_id}
FROM teams WHERE name = %(team)s
RETURNING id

-- configure --
UPDATE sources SET options = %(options)s, secrets = %(secrets)s, domain = %(domain)s, requested_at = clock_timestamp()
WHERE id = %(id)s

-- passwords_at --
SELECT passwords FROM sources WHERE location = %(location)s AND passwords IS NOT NULL

-- confine --
UPDATE sources SET options = '{"confined": true}' WHERE id = %(id)s

-- removed --
-- The last entry of each path that is no source any more.
{sources.all} WHERE s.removed_at IS NOT NULL AND s.kind IN ('folder', 'slack-export') AND NOT EXISTS (
    SELECT FROM sources WHERE location = s.location AND (removed_at IS NULL OR id > s.id))

-- leave_behind --
INSERT INTO sources (name, kind, location, team_id, options, paused, never_send, retention_days, readers_chosen, removed_at, moved_to,
    ledger_id)
SELECT %(name)s, kind, %(location)s, team_id, options, paused, never_send, retention_days, readers_chosen,
    CASE WHEN NOT %(active)s THEN now() END, CASE WHEN NOT %(active)s THEN id END, {sources.new_ledger_id}
FROM sources WHERE id = %(id)s
RETURNING id

-- stop_looking --
UPDATE sources SET moved_to = id WHERE id = %(id)s

-- note_choices --
UPDATE sources SET vouched = %(vouched)s,
    readers_chosen = %(chosen)s OR coalesce((SELECT readers_chosen FROM sources WHERE id = %(earlier)s), false)
WHERE id = %(id)s

-- choose_readers --
UPDATE sources SET readers_chosen = true WHERE id = %(id)s AND NOT readers_chosen

-- set_deafness --
UPDATE sources SET deafness = %(problem)s WHERE id = %(id)s AND deafness IS DISTINCT FROM %(problem)s::text

-- upload_revision --
SELECT r.number FROM items i JOIN holdings h ON h.item_id = i.id JOIN revisions r ON r.id = h.revision_id
WHERE i.public_id = %(item)s AND h.source_id = %(source)s

-- pause --
-- A live source's events were not kept meanwhile, so it is read in full on resuming.
UPDATE sources SET paused = %(paused)s,
    requested_at = CASE WHEN secrets IS NULL THEN requested_at ELSE clock_timestamp() END
WHERE id = %(id)s AND paused <> %(paused)s

-- request --
UPDATE sources SET requested_at = clock_timestamp() WHERE id = %(id)s

-- move --
UPDATE sources SET team_id = (SELECT id FROM teams WHERE name = %(team)s) WHERE id = %(id)s

-- set_never_send --
UPDATE sources SET never_send = %(never)s WHERE id = %(id)s AND never_send <> %(never)s

-- remove --
WITH emptied AS (DELETE FROM inbox WHERE source_id = %(id)s), unskipped AS (DELETE FROM skips WHERE source_id = %(id)s)
UPDATE sources SET removed_at = now(), secrets = NULL, passwords = NULL WHERE id = %(id)s

-- routes --
SELECT r.place, t.name AS team FROM routes r JOIN teams t ON t.id = r.team_id WHERE r.source_id = %(id)s ORDER BY 1

-- routed_teams --
SELECT t.name FROM routes r JOIN sources s ON s.id = r.source_id JOIN teams t ON t.id = r.team_id WHERE s.removed_at IS NULL

-- fed_teams --
SELECT t.name FROM sources s JOIN teams t ON t.id = s.team_id WHERE s.removed_at IS NULL
UNION
{sources.routed_teams}
UNION
SELECT t.name FROM saved_answers s JOIN teams t ON t.id = s.team_id
UNION
SELECT name FROM teams t WHERE committed IS NOT NULL OR id IN (SELECT team_id FROM stale_keys)
    OR (SELECT true FROM pages WHERE team_id = t.id LIMIT 1)

-- held --
SELECT count(*) FILTER (WHERE i.kind = 'file' AND coalesce(n.error, i.failure) IS NULL) AS files,
    count(*) FILTER (WHERE i.kind = 'message' AND coalesce(n.error, i.failure) IS NULL) AS messages,
    coalesce(sum(n.redactions), 0) AS redactions, count(DISTINCT h.audience_id) AS audiences,
    coalesce(jsonb_agg(jsonb_build_object('path', c.about->>'path', 'partial', coalesce(n.error, i.failure) IS NULL,
        'reason', coalesce(n.error, i.failure, array_to_string(ARRAY(SELECT jsonb_array_elements_text(n.outline->'omissions')), '; ')),
        'item', i.public_id, 'audience', (SELECT key FROM audiences WHERE id = i.audience_id))
        ORDER BY c.about->>'path') FILTER (WHERE c.about IS NOT NULL), '[]') || (
        SELECT coalesce(jsonb_agg(jsonb_build_object('path', path, 'reason', reason, 'item', id, 'audience', audience,
            'held_back', true)), '[]') FROM ({held_back.listed}) b WHERE source_id = %(id)s) AS unreadable
FROM holdings h
JOIN items i ON i.id = h.item_id AND i.live
LEFT JOIN best_renditions n ON n.revision_id = i.head_id AND n.parser = %(parser)s
LEFT JOIN revision_contents c ON c.revision_id = i.head_id
    AND (coalesce(n.error, i.failure) IS NOT NULL OR (n.means <> '' AND n.outline ? 'omissions'))
WHERE h.source_id = %(id)s

-- readers --
SELECT a.key, a.label, a.doubt, ARRAY(SELECT principal FROM grants WHERE audience_id = a.id ORDER BY 1) AS principals
FROM audiences a JOIN audience_statements s ON s.audience_id = a.id
WHERE s.source_id = %(id)s AND (NOT %(live)s OR a.id IN (SELECT audience_id FROM holdings WHERE source_id = %(id)s))
ORDER BY a.label

-- team_figures --
SELECT (SELECT count(*) FROM pages WHERE team_id = %(team)s AND type <> 'redirect') AS pages,
    (SELECT count(*) FROM items WHERE team_id = %(team)s AND live
        AND audience_id <> ALL(%(shared)s::bigint[])) AS withheld

-- backlog --
SELECT (SELECT count(*) FROM items WHERE pending) AS items,
    (SELECT count(*) FROM ({embeddings.waiting}) AS waiting) AS embeddings,
    (SELECT count(DISTINCT team_id) FROM stale_keys) AS wikis
