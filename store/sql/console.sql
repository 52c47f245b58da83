-- item --
-- `open` is the decision itself. A hidden item has no current revision, so it is described by what a source holds.
SELECT found.*, a.key AS audience, a.doubt, a.members_only, a.limited_by,
    coalesce(found.audience_id IN ({access.audiences}), false) AS open
FROM (
    SELECT i.kind, i.live, i.pending, t.name AS team, held.source, held.path,
        CASE WHEN i.live THEN i.audience_id ELSE held.audience_id END AS audience_id,
        EXISTS (SELECT FROM hidden WHERE public_id = i.public_id) AS hidden,
        EXISTS (SELECT FROM unit_items WHERE item_id = i.id) AS indexed,
        coalesce((SELECT bool_and(s.removed_at IS NOT NULL) FROM holdings h JOIN sources s ON s.id = h.source_id
            WHERE h.item_id = i.id), false) AS removed
    FROM items i LEFT JOIN teams t ON t.id = i.team_id
    LEFT JOIN LATERAL (
        SELECT s.name AS source, h.audience_id, c.about->>'path' AS path
        FROM holdings h JOIN sources s ON s.id = h.source_id AND s.removed_at IS NULL
        JOIN revision_contents c ON c.revision_id = h.revision_id
        WHERE h.item_id = i.id ORDER BY h.revision_id = i.head_id DESC, s.as_of DESC LIMIT 1
    ) held ON true
    WHERE i.public_id = %(item)s
) AS found LEFT JOIN audiences a ON a.id = found.audience_id

-- grants --
-- Lapsed ones too, which are the cause of a refusal.
SELECT g.principal, g.expires_at, coalesce(g.expires_at <= now(), false) AS expired, s.name AS source, g.company_wide,
    CASE WHEN g.company_wide THEN s.company_trusted_until ELSE s.trusted_until END AS trusted_until,
    EXISTS (SELECT FROM ({grants.in_force}) f WHERE (f.audience_id, f.principal) = (g.audience_id, g.principal)) AS in_force
FROM grants g LEFT JOIN sources s ON s.id = g.source_id WHERE g.audience_id = %(audience)s ORDER BY g.principal

-- standings --
SELECT DISTINCT split_part(a.principal, ':', 1) AS provider, s.name AS source, a.standing
FROM accounts a JOIN sources s ON s.id = a.source_id
WHERE a.principal IN (SELECT principal FROM ({accounts.by_address}) known) ORDER BY 1, 2, 3

-- memberships --
SELECT g.principal, g.members, coalesce(g.trusted, false) AS trusted, s.name AS source
FROM ({people.current_groups}) g JOIN sources s ON s.id = g.source_id
WHERE g.members && %(principals)s::text[] ORDER BY 3

-- names --
SELECT principal, name FROM groups WHERE principal = ANY(%(principals)s::text[])
UNION
SELECT principal, email FROM accounts WHERE principal = ANY(%(principals)s::text[]) AND email IS NOT NULL

-- people --
-- Those who have a role or a token, and those whom a source knows. Admins come first.
SELECT address AS email, coalesce(p.role, 'employee') AS role, count(*) OVER () AS total,
    (SELECT count(*) FROM tokens WHERE person_id = p.id AND kind <> 'link' AND {tokens.valid}) AS tokens
FROM (
    SELECT address FROM emails
    UNION
    SELECT a.email FROM accounts a JOIN sources s ON s.id = a.source_id WHERE s.removed_at IS NULL AND a.email IS NOT NULL
) AS known
LEFT JOIN emails e USING (address) LEFT JOIN people p ON p.id = e.person_id
WHERE strpos(address, %(part)s) > 0 ORDER BY 2, 1 LIMIT %(limit)s OFFSET %(offset)s

-- role --
-- The widest under any of their addresses, as the roles sort that way.
SELECT coalesce(min(p.role), 'employee') FROM emails e JOIN people p ON p.id = e.person_id
WHERE e.address IN ({people.addresses})

-- admins --
SELECT e.address FROM emails e JOIN people p ON p.id = e.person_id WHERE p.role = 'admin'

-- requested --
-- The sources whose "sync now" has not begun.
SELECT id FROM sources s WHERE removed_at IS NULL AND NOT paused AND requested_at > coalesce(
    (SELECT started_at FROM syncs WHERE source_id = s.id AND depth = 'full'), '-infinity')

-- places --
-- Each channel or folder that a source is known to have, and whether the reader can read anything in it.
SELECT place, bool_or(coalesce(audience_id IN ({access.audiences}), false)) AS open FROM (
    SELECT DISTINCT unnest(places) AS place, audience_id FROM holdings WHERE source_id = %(source)s
    UNION
    SELECT substr(label, 2), audience_id FROM audience_statements WHERE source_id = %(source)s AND label LIKE '#%%'
) AS known GROUP BY place ORDER BY place

-- routes --
-- The row's version names a route without telling of its place.
SELECT r.place, t.name AS team, md5(r.ctid::text || r.xmin::text) AS handle
FROM routes r JOIN teams t ON t.id = r.team_id WHERE r.source_id = %(source)s

-- sums --
sum(calls)::bigint AS calls, sum(sent)::bigint AS sent, sum(cached)::bigint AS cached,
sum(received)::bigint AS received, sum(cost) AS cost
FROM spend WHERE day > current_date - %(days)s::integer

-- spend_by_day --
SELECT day::text AS name, {console.sums} GROUP BY day ORDER BY day DESC

-- spend_by_model --
SELECT model AS name, {console.sums} GROUP BY model ORDER BY cost DESC NULLS LAST, sent DESC

-- spend_by_step --
SELECT step AS name, {console.sums} GROUP BY step ORDER BY cost DESC NULLS LAST, sent DESC

-- ratings --
{feedback.ratings} WHERE day > current_date - %(days)s::integer
