-- stated --
-- What the sources last said, however long ago. A share's own end still counts.
SELECT audience_id, principal FROM grants WHERE (expires_at IS NULL OR expires_at > now())

-- trusted --
-- Whether a grant's source has been heard from lately. Grants lapse here, by the clock, so that it takes no running job.
(source_id IS NULL OR CASE WHEN company_wide THEN source_id IN (SELECT id FROM sources WHERE company_trusted_until > now())
    ELSE source_id IN (SELECT id FROM sources WHERE trusted_until > now()) END)

-- in_force --
{grants.stated} AND {grants.trusted}

-- of_reader --
-- The one rule: no grant, no access.
SELECT audience_id FROM ({grants.stated} AND (%(lapsed)s OR {grants.trusted})) g WHERE principal = ANY(%(principals)s::text[])
    AND (%(within)s::bigint[] IS NULL OR audience_id = ANY(%(within)s::bigint[]))
UNION ALL
SELECT audience_id FROM team_audiences WHERE team_id = %(whole_team)s::bigint

-- stated_groups_of --
-- The groups that these principals were last said to be in, however long ago.
SELECT DISTINCT principal FROM ({people.current_groups}) g WHERE members && %(principals)s::text[]
