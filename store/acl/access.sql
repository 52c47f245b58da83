-- audiences --
-- The ids of the ACLs that a reader can read. This is the one access rule: no grant, no access.
SELECT audience_id FROM ({access.stated} AND (%(lapsed)s OR {access.trusted})) g WHERE principal = ANY(%(principals)s::text[])
    AND (%(within)s::bigint[] IS NULL OR audience_id = ANY(%(within)s::bigint[]))
UNION ALL
SELECT audience_id FROM team_audiences WHERE team_id = %(whole_team)s::bigint

-- readable --
-- The documents and threads (units) that a reader may see, in one team or in all.
SELECT u.id, u.team_id, i.audience_id FROM units u JOIN items i ON i.id = u.item_id
WHERE i.audience_id IN ({access.audiences}) AND {access.in_view}

-- is_readable --
-- The same check for the unit of one row k. It does not list the reader's ACLs, so rows can be checked one by one, in
-- order.
(
    SELECT true FROM units u JOIN items i ON i.id = u.item_id WHERE u.id = k.unit_id AND {access.in_view}
        AND (SELECT true FROM ({access.audiences}) a WHERE a.audience_id = i.audience_id LIMIT 1)
)

-- in_view --
(%(team)s::bigint IS NULL OR u.team_id = %(team)s::bigint)
    AND CASE WHEN %(as_of)s::date IS NULL THEN u.until IS NULL
        ELSE u.since <= %(as_of)s::date AND (u.until IS NULL OR (u.until > %(as_of)s::date AND i.live AND {access.could_read})) END
    AND (NOT %(outbound)s OR {access.may_leave})
    AND (%(only_items)s::bigint[] IS NULL OR u.item_id = ANY(%(only_items)s::bigint[]))

-- could_read --
-- Whether the reader could read the replaced unit u while it was current, and a model too if it is to be sent to one.
-- Always false for an answer in a channel, because what its members could read then is not known.
-- A team's repo may have only what all employees could read, so that no new member makes a difference.
(%(within)s::bigint[] IS NULL AND EXISTS (
    SELECT FROM unit_items m JOIN renditions n ON n.id = m.rendition_id JOIN past_readers p USING (revision_id)
    WHERE m.unit_id = u.id AND (%(whole_past)s OR was_among(p.principals, %(principals)s::text[])
            OR (%(whole_team)s::bigint IS NOT NULL AND %(employee)s AND 'employees' = ANY(p.principals)))
        AND (NOT %(outbound)s OR %(open_to)s::text[] IS NULL OR p.principals && %(open_to)s::text[])))

-- may_leave --
-- Whether unit u, with first item i, may be sent to a model.
(
    (%(open_to)s::text[] IS NULL OR i.audience_id IN (
        SELECT audience_id FROM ({access.in_force}) g WHERE principal = ANY(%(open_to)s::text[])))
    AND u.id NOT IN (
        SELECT m.unit_id FROM sources s JOIN holdings h ON h.source_id = s.id JOIN unit_items m USING (item_id)
        WHERE s.never_send AND s.removed_at IS NULL)
    AND (i.anchor_id IS NULL OR NOT EXISTS (
        SELECT FROM sources s JOIN holdings h ON h.source_id = s.id
        WHERE h.item_id = i.anchor_id AND s.never_send AND s.removed_at IS NULL))
)

-- sendable --
-- The current units that may be sent to a model. For the compiler, which has no reader.
SELECT u.*, i.audience_id FROM units u JOIN items i ON i.id = u.item_id WHERE u.until IS NULL AND {access.may_leave}

-- sendable_among --
SELECT id FROM ({access.sendable}) u WHERE id = ANY(%(units)s::bigint[])

-- said --
-- Whether a row had been stated by the reader's `as_of` date.
(%(as_of)s::date IS NULL OR said IS NULL OR said <= %(as_of)s::date)

-- items_of --
SELECT i.*, n.id AS rendition_id, n.revision_id
FROM renditions n JOIN revisions r ON r.id = n.revision_id JOIN items i ON i.id = r.item_id

-- readable_in_team --
SELECT a.id FROM audiences a
WHERE a.id IN ({access.audiences}) AND (
    EXISTS (SELECT FROM items WHERE audience_id = a.id AND team_id = %(team)s)
    OR a.id IN (
        SELECT i.audience_id FROM saved_answers s JOIN ({access.items_of}) i ON i.rendition_id = ANY(s.renditions)
        WHERE s.team_id = %(team)s))

-- readable_keys --
SELECT key FROM audiences WHERE key = ANY(%(keys)s::text[]) AND id IN ({access.audiences})

-- visible_teams --
SELECT t.id, t.name FROM teams t
WHERE t.members && %(principals)s::text[]
    OR EXISTS (SELECT FROM items WHERE team_id = t.id AND live AND audience_id IN ({access.audiences}))
ORDER BY t.name

-- replace_team_view --
-- Whatever enters or leaves the team's view makes its pages stale.
WITH closed AS (
    DELETE FROM team_audiences WHERE team_id = %(team)s AND audience_id <> ALL(%(audiences)s::bigint[])
    RETURNING audience_id
), opened AS (
    INSERT INTO team_audiences SELECT %(team)s, unnest(%(audiences)s::bigint[]) ON CONFLICT DO NOTHING
    RETURNING audience_id
), marked AS (
    INSERT INTO stale_keys SELECT u.team_id, u.keys FROM units u JOIN items i ON i.id = u.item_id
    WHERE u.team_id = %(team)s AND i.audience_id IN (TABLE closed UNION TABLE opened)
), departed AS (DELETE FROM departures WHERE team_id = %(team)s RETURNING audience_id, deleted)
SELECT EXISTS (TABLE closed) OR EXISTS (
        SELECT FROM departed WHERE NOT deleted AND coalesce(audience_id <> ALL(%(audiences)s::bigint[]), true)) AS narrowed,
    EXISTS (SELECT FROM departed WHERE deleted) AS retracted

-- all_principals --
SELECT DISTINCT principal FROM grants

-- stated --
-- The grants that the sources last reported, however long ago, apart from shares that have ended.
SELECT audience_id, principal FROM grants WHERE (expires_at IS NULL OR expires_at > now())

-- trusted --
-- Whether a grant's source has synced its permissions recently. It checks the clock, so grants expire even if no job
-- runs.
(source_id IS NULL OR CASE WHEN company_wide THEN source_id IN (SELECT id FROM sources WHERE company_trusted_until > now())
    ELSE source_id IN (SELECT id FROM sources WHERE trusted_until > now()) END)

-- in_force --
{access.stated} AND {access.trusted}

-- groups_of --
SELECT DISTINCT principal FROM ({directory.current_groups}) g WHERE trusted AND members && %(principals)s::text[]

-- teams_of --
SELECT name FROM teams WHERE members && %(principals)s::text[]

-- has_role --
SELECT EXISTS (
    SELECT FROM emails e JOIN people p ON p.id = e.person_id
    WHERE p.role = ANY(%(roles)s::text[]) AND e.address IN ({directory.addresses}))

-- reported_groups_of --
-- The groups that these principals were last reported to be in, however long ago.
SELECT DISTINCT principal FROM ({directory.current_groups}) g WHERE members && %(principals)s::text[]

-- maybe_restricted_accounts --
-- Those of these accounts that may have less access than an ordinary employee.
SELECT unnest(%(principals)s::text[])
EXCEPT
SELECT principal FROM accounts WHERE principal = ANY(%(principals)s::text[]) AND NOT EXISTS (
    SELECT FROM accounts other WHERE other.seen_emails && accounts.seen_emails AND other.standing <> 'employee')
GROUP BY principal
HAVING bool_and(standing = 'employee' AND coalesce(split_part(email, '@', 2), '') = ALL({identities.home_domains}))
