-- by_address --
-- Every report on the accounts that ever had one of these addresses.
SELECT a.principal, a.email, a.standing, a.in_workspace, a.as_of, s.removed_at IS NULL AS active
FROM accounts a JOIN sources s ON s.id = a.source_id
WHERE a.principal IN (SELECT principal FROM accounts WHERE seen_emails && %(addresses)s::text[])

-- of_source --
SELECT split_part(principal, ':', 1) AS provider, split_part(principal, ':', 2) AS tenant,
    split_part(principal, ':', 3) AS external_id, name, email, standing, in_workspace, title
FROM accounts WHERE source_id = %(source)s

-- home_domains --
SELECT DISTINCT domain FROM sources WHERE removed_at IS NULL AND domain IS NOT NULL

-- members_of --
SELECT DISTINCT unnest(members) FROM ({directory.current_groups}) g WHERE principal = ANY(%(principals)s::text[])

-- is_outsider --
-- Whether an address has no account and is outside the company's domains. False if those are not known.
SELECT EXISTS ({identities.home_domains}) AND split_part(%(email)s, '@', 2) NOT IN ({identities.home_domains})
    AND NOT EXISTS (SELECT FROM accounts WHERE seen_emails @> ARRAY[%(email)s::text])
