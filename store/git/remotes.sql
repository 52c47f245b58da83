-- of_team --
SELECT url, secret, pushed, rewritten, attempted, pushed_at, error FROM remotes WHERE team_id = %(team)s

-- standing --
SELECT committed, rewritten FROM teams WHERE id = %(team)s

-- rewritten --
SELECT name FROM teams WHERE rewritten <> 'never'

-- set --
-- After a change of token alone, the remote's history still counts as pushed by us.
INSERT INTO remotes AS r (team_id, url, secret, pushed) VALUES (%(team)s, %(url)s, %(secret)s, %(tip)s)
ON CONFLICT (team_id) DO UPDATE SET url = excluded.url, secret = excluded.secret, pushed = excluded.pushed, error = NULL,
    pushed_at = CASE WHEN r.pushed = excluded.pushed AND NOT %(replace)s THEN r.pushed_at END

-- remove --
DELETE FROM remotes WHERE team_id = %(team)s

-- due --
SELECT t.name FROM remotes r JOIN teams t ON t.id = r.team_id
WHERE t.committed <> ''
    AND (r.pushed <> t.committed OR r.rewritten IS DISTINCT FROM t.rewritten OR r.pushed_at IS NULL OR r.error IS NOT NULL)
    AND (r.error IS NULL OR r.tried_at < now() - make_interval(secs => %(retry_seconds)s))
    AND r.url NOT IN ({restored_copy.paused_remotes})
ORDER BY t.name

-- attempt --
UPDATE remotes SET attempted = %(commits)s WHERE team_id = %(team)s

-- succeed --
UPDATE remotes SET attempted = '{}', pushed = %(commit)s, rewritten = %(rewritten)s, pushed_at = now(), tried_at = now(), error = NULL
WHERE team_id = %(team)s

-- fail --
UPDATE remotes SET tried_at = now(), error = %(error)s WHERE team_id = %(team)s

-- note_commit --
WITH done AS (DELETE FROM changed_pages WHERE team_id = %(team)s)
UPDATE teams SET committed = %(commit)s WHERE id = %(team)s AND committed IS DISTINCT FROM %(commit)s

-- all --
SELECT r.team_id, t.name AS team, r.url, r.error FROM remotes r JOIN teams t ON t.id = r.team_id ORDER BY 1

-- other_team --
SELECT name FROM remotes JOIN teams t ON t.id = team_id WHERE url = %(url)s AND team_id <> %(team)s
