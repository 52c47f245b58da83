-- set_owner --
UPDATE teams SET owner = %(owner)s WHERE id = %(id)s AND owner IS DISTINCT FROM %(owner)s::text

-- route --
INSERT INTO routes VALUES (%(id)s, %(place)s, %(pattern)s, %(team)s)
ON CONFLICT (source_id, pattern) DO UPDATE SET place = excluded.place, team_id = excluded.team_id

-- unroute --
DELETE FROM routes WHERE source_id = %(id)s AND pattern = %(pattern)s

-- matching --
SELECT count(*) FROM holdings
WHERE source_id = %(id)s AND EXISTS (SELECT FROM unnest(places) AS place WHERE lower(place) LIKE %(pattern)s)
    AND (%(all)s OR audience_id IN ({access.audiences}))

-- set_members --
INSERT INTO teams (name, members) VALUES (%(name)s, %(members)s)
ON CONFLICT (name) DO UPDATE SET members = excluded.members

-- items_lost --
-- What a team's repo holds now and would lose, if its shared ACLs changed from `before` to `after`.
WITH lost AS (
    SELECT i.id, i.kind, i.head_id, i.audience_id FROM items i WHERE i.team_id = %(team)s AND i.live
        AND i.audience_id = ANY(%(before)s::bigint[]) AND i.audience_id <> ALL(%(after)s::bigint[])
)
SELECT CASE WHEN l.kind = 'message' THEN '#' ELSE '' END || (c.about->>'path') AS path, a.key AS audience,
    count(*) AS count
FROM lost l JOIN revision_contents c ON c.revision_id = l.head_id JOIN audiences a ON a.id = l.audience_id
GROUP BY 1, 2 ORDER BY 3 DESC, 1

-- routes --
SELECT r.place, t.name AS team FROM routes r JOIN teams t ON t.id = r.team_id WHERE r.source_id = %(id)s ORDER BY 1

-- routed_teams --
SELECT t.name FROM routes r JOIN sources s ON s.id = r.source_id JOIN teams t ON t.id = r.team_id WHERE s.removed_at IS NULL

-- counts --
SELECT (SELECT count(*) FROM pages WHERE team_id = %(team)s AND type NOT IN ('redirect', 'part')) AS pages,
    (SELECT count(*) FROM items WHERE team_id = %(team)s AND live
        AND audience_id <> ALL(%(shared)s::bigint[])) AS withheld
