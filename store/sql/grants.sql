-- in_force --
-- Those in force. They lapse here, by the clock, so that it takes no running job to close them.
SELECT audience_id, principal FROM grants
WHERE (expires_at IS NULL OR expires_at > now())
    AND (source_id IS NULL OR source_id IN (SELECT id FROM sources WHERE trusted_until > now()))

-- of_reader --
-- The one rule: no grant, no access.
SELECT audience_id FROM ({grants.in_force}) g WHERE principal = ANY(%(principals)s::text[])
    AND (%(within)s::bigint[] IS NULL OR audience_id = ANY(%(within)s::bigint[]))
UNION ALL
SELECT audience_id FROM team_audiences WHERE team_id = %(whole_team)s::bigint
