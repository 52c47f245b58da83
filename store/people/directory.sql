-- forget_accounts --
DELETE FROM accounts WHERE source_id = %(source)s AND standing <> 'deactivated'

-- current_groups --
SELECT g.*, least(s.trusted_until, g.trusted_until) > now() AS trusted
FROM groups g JOIN sources s ON s.id = g.source_id AND s.removed_at IS NULL

-- groups --
SELECT principal, min(name) AS name, max(cardinality(members)) AS members FROM ({directory.current_groups}) g
GROUP BY principal ORDER BY 2

-- is_named --
SELECT EXISTS (SELECT FROM emails WHERE address = %(email)s)
    OR EXISTS (SELECT FROM accounts WHERE seen_emails @> ARRAY[%(email)s::text])
    OR EXISTS (SELECT FROM grants WHERE principal = 'email:' || %(email)s)
    OR EXISTS (SELECT FROM teams WHERE 'email:' || %(email)s = ANY(members))
    OR EXISTS (SELECT FROM groups WHERE members @> ARRAY['email:' || %(email)s])

-- account --
SELECT email, standing FROM accounts WHERE principal = %(principal)s ORDER BY as_of DESC LIMIT 1
