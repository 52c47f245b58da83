-- forget_removed --
-- A source that is added again replaces what its removed predecessor reported.
WITH earlier AS (SELECT id FROM sources WHERE location = %(location)s AND removed_at IS NOT NULL),
    people AS (DELETE FROM accounts WHERE source_id IN (TABLE earlier) AND principal IN (
        SELECT principal FROM accounts WHERE source_id = %(source)s))
DELETE FROM audience_statements WHERE source_id IN (TABLE earlier) AND audience_id IN (
    SELECT audience_id FROM audience_statements WHERE source_id = %(source)s)

-- has_accounts --
SELECT EXISTS (SELECT FROM accounts WHERE source_id = %(source)s AND standing <> 'deactivated')

-- leave_group --
UPDATE groups SET as_of = greatest(as_of, %(as_of)s::float8[]),
    members = ARRAY(SELECT unnest(members) EXCEPT SELECT unnest(%(principals)s::text[]) ORDER BY 1)
WHERE source_id = %(source)s AND principal = %(key)s

-- record_account --
-- Every address is kept, so that losing one never makes a guest an employee.
INSERT INTO accounts AS a (principal, source_id, name, email, aliases, seen_emails, standing, as_of, in_workspace, title)
VALUES (%(principal)s, %(source)s, %(name)s, %(email)s, %(aliases)s,
    array_remove(%(aliases)s::text[] || %(email)s::text, NULL), %(standing)s, %(as_of)s, %(in_workspace)s, %(title)s)
ON CONFLICT (principal, source_id) DO UPDATE SET name = excluded.name, email = coalesce(excluded.email, a.email),
    aliases = excluded.aliases, seen_emails = ARRAY(SELECT DISTINCT unnest(a.seen_emails || excluded.seen_emails)),
    standing = excluded.standing, as_of = excluded.as_of, in_workspace = excluded.in_workspace, title = excluded.title
WHERE NOT %(live)s OR a.as_of <= excluded.as_of

-- record_group --
INSERT INTO groups AS g VALUES (%(principal)s, %(source)s, %(name)s, %(members)s, %(as_of)s, %(until)s)
ON CONFLICT (principal, source_id) DO UPDATE SET name = excluded.name, members = excluded.members, as_of = excluded.as_of,
    trusted_until = excluded.trusted_until
WHERE g.as_of <= excluded.as_of

-- deactivate_unreported --
-- Deactivates the accounts that this read did not report. Colleagues from other workspaces are deleted instead.
WITH forgotten AS (
    DELETE FROM accounts
    WHERE source_id = %(source)s AND as_of < %(as_of)s::float8[] AND standing = 'employee' AND NOT in_workspace
    RETURNING principal
)
UPDATE accounts SET standing = 'deactivated', as_of = %(as_of)s, aliases = '{}'
WHERE source_id = %(source)s AND as_of < %(as_of)s::float8[] AND principal NOT IN (TABLE forgotten)

-- mark_unreported_acls --
-- Marks the ACLs that this read did not report.
UPDATE audience_statements SET listed = false WHERE source_id = %(source)s AND listed AND stated_at < %(started)s

-- delete_unreported_acls --
-- Deletes the Drive ACLs that no file has any more.
WITH gone AS (
    DELETE FROM audience_statements WHERE source_id = %(source)s AND stated_at < %(started)s RETURNING audience_id
)
DELETE FROM grants WHERE audience_id IN (TABLE gone)

-- delete_unreported_groups --
DELETE FROM groups WHERE source_id = %(source)s AND as_of < %(as_of)s::float8[]
