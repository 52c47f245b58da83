-- forget_accounts --
DELETE FROM accounts WHERE source_id = %(source)s AND standing <> 'deactivated'

-- current_groups --
SELECT g.*, least(s.trusted_until, g.trusted_until) > now() AS trusted
FROM groups g JOIN sources s ON s.id = g.source_id AND s.removed_at IS NULL

-- groups --
SELECT principal, min(name) AS name, max(cardinality(members)) AS members FROM ({directory.current_groups}) g
GROUP BY principal ORDER BY 2

-- account --
SELECT email, standing FROM accounts WHERE principal = %(principal)s ORDER BY as_of DESC LIMIT 1

-- addresses --
SELECT address FROM (SELECT %(email)s::text AS email) given, LATERAL ({directory.addresses_of}) known

-- addresses_of --
-- The address given.email and the others of the same person, from the table `emails` and from the aliases of their accounts.
SELECT given.email AS address
UNION
SELECT other.address FROM emails own JOIN emails other USING (person_id) WHERE own.address = given.email
UNION
SELECT unnest(own.addresses) FROM accounts a JOIN sources s ON s.id = a.source_id AND s.removed_at IS NULL,
LATERAL (
    -- A leaver's address is often made an alias of their manager's account. That does not make them one person.
    SELECT a.email || ARRAY(
        SELECT alias FROM unnest(a.aliases) AS alias WHERE NOT EXISTS (
            SELECT FROM accounts former WHERE former.seen_emails @> ARRAY[alias] AND former.email = alias
                AND former.principal <> a.principal
                AND (former.standing = 'deactivated' OR former.source_id = a.source_id))) AS addresses
) own
WHERE a.seen_emails @> ARRAY[given.email] AND a.aliases <> '{}' AND given.email = ANY(own.addresses)

-- is_known --
SELECT EXISTS (SELECT FROM emails WHERE address = %(email)s)
    OR EXISTS (SELECT FROM accounts WHERE seen_emails @> ARRAY[%(email)s::text])
    OR EXISTS (SELECT FROM grants WHERE principal = 'email:' || %(email)s)
    OR EXISTS (SELECT FROM teams WHERE 'email:' || %(email)s = ANY(members))
    OR EXISTS (SELECT FROM groups WHERE members @> ARRAY['email:' || %(email)s])

-- staff_names --
SELECT DISTINCT name, email FROM accounts WHERE standing <> 'guest' AND email IS NOT NULL

-- names_of --
SELECT DISTINCT name FROM accounts WHERE email IN ({directory.addresses})
