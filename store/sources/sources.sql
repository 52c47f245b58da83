-- teams --
SELECT id, name, members, owner FROM teams ORDER BY name

-- all --
SELECT s.id, s.name, s.kind, s.location, t.name AS team, s.cursor, s.options, s.secrets, s.paused, s.never_send,
    s.synced_at, s.trusted_until, s.deafness AS listener_error, s.retention_days, s.removed_at IS NOT NULL AS removed, s.moved_to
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
-- A live source counts as newer than any export of it.
INSERT INTO sources (name, kind, location, team_id, as_of, ledger_id)
SELECT %(name)s, %(kind)s, %(location)s, id, CASE WHEN %(live)s THEN '{Infinity,Infinity}' ELSE '{0,0}' END::float8[],
    {sources.new_ledger_id}
FROM teams WHERE name = %(team)s
RETURNING id

-- configure --
UPDATE sources SET options = %(options)s, secrets = %(secrets)s, domain = %(domain)s, requested_at = clock_timestamp()
WHERE id = %(id)s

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

-- choose_readers --
UPDATE sources SET readers_chosen = true WHERE id = %(id)s AND NOT readers_chosen

-- pause --
-- A live source's events are not kept while it is paused, so resuming asks for a full sync.
UPDATE sources SET paused = %(paused)s,
    requested_at = CASE WHEN secrets IS NULL THEN requested_at ELSE clock_timestamp() END
WHERE id = %(id)s AND paused <> %(paused)s

-- request --
UPDATE sources SET requested_at = clock_timestamp() WHERE id = %(id)s

-- set_never_send --
UPDATE sources SET never_send = %(never)s WHERE id = %(id)s AND never_send <> %(never)s

-- remove --
WITH emptied AS (DELETE FROM inbox WHERE source_id = %(id)s), unskipped AS (DELETE FROM skips WHERE source_id = %(id)s)
UPDATE sources SET removed_at = now(), secrets = NULL, passwords = NULL WHERE id = %(id)s

-- record_admin_choices --
UPDATE sources SET vouched = %(vouched)s,
    readers_chosen = %(chosen)s OR coalesce((SELECT readers_chosen FROM sources WHERE id = %(earlier)s), false)
WHERE id = %(id)s

-- set_team --
UPDATE sources SET team_id = (SELECT id FROM teams WHERE name = %(team)s) WHERE id = %(id)s

-- set_cursor --
UPDATE sources SET cursor = %(cursor)s WHERE id = %(id)s AND cursor <> %(cursor)s

-- teams_with_wikis --
SELECT t.name FROM sources s JOIN teams t ON t.id = s.team_id WHERE s.removed_at IS NULL
UNION
{teams.routed_teams}
UNION
SELECT t.name FROM saved_answers s JOIN teams t ON t.id = s.team_id
UNION
SELECT name FROM teams t WHERE committed IS NOT NULL OR id IN (SELECT team_id FROM stale_keys)
    OR (SELECT true FROM pages WHERE team_id = t.id LIMIT 1)

-- set_listener_error --
UPDATE sources SET deafness = %(problem)s WHERE id = %(id)s AND deafness IS DISTINCT FROM %(problem)s::text
