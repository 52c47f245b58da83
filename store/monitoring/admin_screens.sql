-- people --
-- The addresses that have a role or a token, and those that a source knows. Admins come first.
SELECT address AS email, coalesce(p.role, 'employee') AS role, count(*) OVER () AS total,
    (SELECT count(*) FROM tokens WHERE person_id = p.id AND kind <> 'link' AND {tokens.valid}) AS tokens
FROM (
    SELECT address FROM emails
    UNION
    SELECT a.email FROM accounts a JOIN sources s ON s.id = a.source_id WHERE s.removed_at IS NULL AND a.email IS NOT NULL
) AS known
LEFT JOIN emails e USING (address) LEFT JOIN people p ON p.id = e.person_id
WHERE strpos(address, %(part)s) > 0 ORDER BY 2, 1 LIMIT %(limit)s OFFSET %(offset)s

-- queued_syncs --
-- The sources whose requested sync has not started.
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
-- The handle is made from the row's version, so it identifies a route without revealing its place.
SELECT r.place, t.name AS team, md5(r.ctid::text || r.xmin::text) AS handle
FROM routes r JOIN teams t ON t.id = r.team_id WHERE r.source_id = %(source)s

-- spend_columns --
sum(calls)::bigint AS calls, sum(sent)::bigint AS sent, sum(cached)::bigint AS cached,
sum(received)::bigint AS received, sum(cost) AS cost
FROM spend WHERE day > current_date - %(days)s::integer

-- spend_by_day --
SELECT day::text AS name, {admin_screens.spend_columns} GROUP BY day ORDER BY day DESC

-- spend_by_model --
SELECT model AS name, {admin_screens.spend_columns} GROUP BY model ORDER BY cost DESC NULLS LAST, sent DESC

-- spend_by_step --
SELECT step AS name, {admin_screens.spend_columns} GROUP BY step ORDER BY cost DESC NULLS LAST, sent DESC

-- ratings --
{feedback.ratings} WHERE day > current_date - %(days)s::integer
