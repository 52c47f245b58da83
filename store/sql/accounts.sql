-- state --
-- Every address is kept, so that losing one never makes a guest an employee.
INSERT INTO accounts AS a (principal, source_id, name, email, aliases, seen_emails, standing, as_of, in_workspace)
VALUES (%(principal)s, %(source)s, %(name)s, %(email)s, %(aliases)s,
    array_remove(%(aliases)s::text[] || %(email)s::text, NULL), %(standing)s, %(as_of)s, %(in_workspace)s)
ON CONFLICT (principal, source_id) DO UPDATE SET name = excluded.name, email = coalesce(excluded.email, a.email),
    aliases = excluded.aliases, seen_emails = ARRAY(SELECT DISTINCT unnest(a.seen_emails || excluded.seen_emails)),
    standing = excluded.standing, as_of = excluded.as_of, in_workspace = excluded.in_workspace
WHERE NOT %(live)s OR a.as_of <= excluded.as_of

-- end_others --
WITH forgotten AS (
    DELETE FROM accounts
    WHERE source_id = %(source)s AND as_of < %(as_of)s::float8[] AND standing = 'employee' AND NOT in_workspace
    RETURNING principal
)
UPDATE accounts SET standing = 'deactivated', as_of = %(as_of)s, aliases = '{}'
WHERE source_id = %(source)s AND as_of < %(as_of)s::float8[] AND principal NOT IN (TABLE forgotten)

-- by_address --
-- All that any source has said of the accounts that ever had one of these addresses.
SELECT a.principal, a.email, a.standing, a.in_workspace, a.as_of, s.removed_at IS NULL AS active
FROM accounts a JOIN sources s ON s.id = a.source_id
WHERE a.principal IN (SELECT principal FROM accounts WHERE seen_emails && %(addresses)s::text[])

-- of_source --
SELECT split_part(principal, ':', 1) AS provider, split_part(principal, ':', 2) AS tenant,
    split_part(principal, ':', 3) AS external_id, name, email, standing, in_workspace
FROM accounts WHERE source_id = %(source)s
