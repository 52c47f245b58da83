-- has_accounts --
SELECT EXISTS (SELECT FROM accounts WHERE source_id = %(source)s AND standing <> 'deactivated')

-- forget_accounts --
DELETE FROM accounts WHERE source_id = %(source)s AND standing <> 'deactivated'

-- is_stranger --
-- With no account, and outside the company's domains, if those are known.
SELECT EXISTS ({people.home_domains}) AND split_part(%(email)s, '@', 2) NOT IN ({people.home_domains})
    AND NOT EXISTS (SELECT FROM accounts WHERE seen_emails @> ARRAY[%(email)s::text])

-- state_group --
INSERT INTO groups AS g VALUES (%(principal)s, %(source)s, %(name)s, %(members)s, %(as_of)s, %(until)s)
ON CONFLICT (principal, source_id) DO UPDATE SET name = excluded.name, members = excluded.members, as_of = excluded.as_of,
    trusted_until = excluded.trusted_until
WHERE g.as_of <= excluded.as_of

-- leave_group --
UPDATE groups SET as_of = greatest(as_of, %(as_of)s::float8[]),
    members = ARRAY(SELECT unnest(members) EXCEPT SELECT unnest(%(principals)s::text[]) ORDER BY 1)
WHERE source_id = %(source)s AND principal = %(key)s

-- end_other_groups --
DELETE FROM groups WHERE source_id = %(source)s AND as_of < %(as_of)s::float8[]

-- addresses --
-- This address, and the others of the same person: those given here, and those that an active account lists.
SELECT %(email)s::text AS address
UNION
SELECT other.address FROM emails own JOIN emails other USING (person_id) WHERE own.address = %(email)s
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
WHERE a.seen_emails @> ARRAY[%(email)s::text] AND a.aliases <> '{}' AND %(email)s = ANY(own.addresses)

-- account --
SELECT email, standing FROM accounts WHERE principal = %(principal)s ORDER BY as_of DESC LIMIT 1

-- home_domains --
SELECT DISTINCT domain FROM sources WHERE removed_at IS NULL AND domain IS NOT NULL

-- unlike_anyone --
-- Those of these accounts that may lack something which every employee is taken to have.
SELECT unnest(%(principals)s::text[])
EXCEPT
SELECT principal FROM accounts WHERE principal = ANY(%(principals)s::text[]) AND NOT EXISTS (
    SELECT FROM accounts other WHERE other.seen_emails && accounts.seen_emails AND other.standing <> 'employee')
GROUP BY principal
HAVING bool_and(standing = 'employee' AND coalesce(split_part(email, '@', 2), '') = ALL({people.home_domains}))

-- current_groups --
SELECT g.*, least(s.trusted_until, g.trusted_until) > now() AS trusted
FROM groups g JOIN sources s ON s.id = g.source_id AND s.removed_at IS NULL

-- groups_of --
SELECT DISTINCT principal FROM ({people.current_groups}) g WHERE trusted AND members && %(principals)s::text[]

-- members_of --
SELECT DISTINCT unnest(members) FROM ({people.current_groups}) g WHERE principal = ANY(%(principals)s::text[])

-- groups --
SELECT principal, min(name) AS name, max(cardinality(members)) AS members FROM ({people.current_groups}) g
GROUP BY principal ORDER BY 2

-- teams_of --
SELECT name FROM teams WHERE members && %(principals)s::text[]

-- has_role --
SELECT EXISTS (
    SELECT FROM emails e JOIN people p ON p.id = e.person_id
    WHERE p.role = ANY(%(roles)s::text[]) AND e.address IN ({people.addresses}))

-- is_named --
SELECT EXISTS (SELECT FROM emails WHERE address = %(email)s)
    OR EXISTS (SELECT FROM accounts WHERE seen_emails @> ARRAY[%(email)s::text])
    OR EXISTS (SELECT FROM grants WHERE principal = 'email:' || %(email)s)
    OR EXISTS (SELECT FROM teams WHERE 'email:' || %(email)s = ANY(members))
    OR EXISTS (SELECT FROM groups WHERE members @> ARRAY['email:' || %(email)s])
