-- item --
-- `open` is the access decision itself. A hidden item has no current revision, so a source's revision describes it.
SELECT found.*, a.key AS audience, a.doubt, a.members_only, a.limited_by,
    coalesce(found.audience_id IN ({access.audiences}), false) AS open
FROM (
    SELECT i.kind, i.live, i.pending, t.name AS team, stored.source, stored.path,
        CASE WHEN i.live THEN i.audience_id ELSE stored.audience_id END AS audience_id,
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
    ) stored ON true
    WHERE i.public_id = %(item)s
) AS found LEFT JOIN audiences a ON a.id = found.audience_id

-- grants --
-- Includes expired grants, which may be the reason for a refusal.
SELECT g.principal, g.expires_at, coalesce(g.expires_at <= now(), false) AS expired, s.name AS source, g.company_wide,
    CASE WHEN g.company_wide THEN s.company_trusted_until ELSE s.trusted_until END AS trusted_until,
    EXISTS (SELECT FROM ({access.in_force}) f WHERE (f.audience_id, f.principal) = (g.audience_id, g.principal)) AS in_force
FROM grants g LEFT JOIN sources s ON s.id = g.source_id WHERE g.audience_id = %(audience)s ORDER BY g.principal

-- memberships --
SELECT g.principal, g.members, coalesce(g.trusted, false) AS trusted, s.name AS source
FROM ({directory.current_groups}) g JOIN sources s ON s.id = g.source_id
WHERE g.members && %(principals)s::text[] ORDER BY 3

-- names --
SELECT principal, name FROM groups WHERE principal = ANY(%(principals)s::text[])
UNION
SELECT principal, email FROM accounts WHERE principal = ANY(%(principals)s::text[]) AND email IS NOT NULL

-- statuses --
SELECT DISTINCT split_part(a.principal, ':', 1) AS provider, s.name AS source, a.standing
FROM accounts a JOIN sources s ON s.id = a.source_id
WHERE a.principal IN (SELECT principal FROM ({identities.by_address}) known) ORDER BY 1, 2, 3
