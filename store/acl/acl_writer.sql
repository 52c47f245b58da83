-- revoke --
UPDATE audience_statements SET as_of = greatest(as_of, %(as_of)s::float8[]), stated_at = clock_timestamp(),
    frozen = frozen OR %(freeze)s, listed = listed OR %(freeze)s, principals = ARRAY(SELECT unnest(principals) EXCEPT SELECT unnest(%(principals)s::text[]) ORDER BY 1)
WHERE source_id = %(source)s AND audience_id = (SELECT id FROM audiences WHERE key = %(key)s FOR NO KEY UPDATE)
RETURNING audience_id

-- revoke_lost --
UPDATE lost_channels SET principals = ARRAY(SELECT unnest(principals) EXCEPT SELECT unnest(%(principals)s::text[]) ORDER BY 1)
WHERE source_id = %(source)s AND audience_id = (SELECT id FROM audiences WHERE key = %(key)s)

-- frozen --
SELECT a.key, t.label, t.principals FROM audience_statements t JOIN audiences a ON a.id = t.audience_id
WHERE t.source_id = %(source)s AND t.frozen

-- lock --
SELECT FROM audiences WHERE id = ANY(%(ids)s::bigint[]) ORDER BY id FOR NO KEY UPDATE

-- grant --
WITH wanted AS (
    SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb)
        AS new (principal text, expires_at timestamptz, source_id bigint, company_wide boolean)
), described AS (
    UPDATE audiences SET label = %(label)s, doubt = %(doubt)s, members_only = %(members_only)s, limited_by = %(limits)s
    WHERE id = %(audience)s AND (label, doubt, members_only, limited_by)
        IS DISTINCT FROM (%(label)s, %(doubt)s::text, %(members_only)s, %(limits)s::bigint[])
), revoked AS (
    DELETE FROM grants WHERE audience_id = %(audience)s AND principal NOT IN (SELECT principal FROM wanted)
)
INSERT INTO grants (audience_id, principal, expires_at, source_id, company_wide) SELECT %(audience)s, * FROM (
    TABLE wanted EXCEPT SELECT principal, expires_at, source_id, company_wide FROM grants WHERE audience_id = %(audience)s
) AS changed
ON CONFLICT (audience_id, principal) DO UPDATE SET expires_at = excluded.expires_at, source_id = excluded.source_id,
    company_wide = excluded.company_wide

-- reported_principals --
SELECT s.principals FROM audience_statements s JOIN audiences a ON a.id = s.audience_id WHERE a.key = %(key)s

-- record --
WITH audience AS (
    INSERT INTO audiences (key, label, downloaders) VALUES (%(key)s, %(label)s, %(downloaders)s)
    ON CONFLICT (key) DO UPDATE SET downloaders = excluded.downloaders RETURNING id
), readable_again AS (
    DELETE FROM lost_channels WHERE source_id = %(source)s AND audience_id = (TABLE audience) AND %(principals)s::text[] <> '{}'
)
INSERT INTO audience_statements AS s (audience_id, source_id, label, principals, expiring, as_of, listed, stated_at, in_workspace, purpose)
SELECT id, %(source)s, %(label)s, %(principals)s, %(expiring)s, %(as_of)s, true, clock_timestamp(), %(in_workspace)s, %(purpose)s
FROM audience
ON CONFLICT (audience_id, source_id) DO UPDATE SET label = excluded.label, principals = excluded.principals,
    expiring = excluded.expiring, as_of = excluded.as_of, listed = true, stated_at = excluded.stated_at,
    in_workspace = excluded.in_workspace, frozen = false,
    purpose = CASE WHEN s.erased_purpose = sha256(convert_to(excluded.purpose, 'UTF8')) THEN '' ELSE excluded.purpose END
WHERE NOT %(live)s OR s.as_of <= excluded.as_of
RETURNING audience_id

-- affected_by_source --
-- The ACLs of this source, and of the sources that share an ACL with it.
SELECT DISTINCT audience_id FROM audience_statements WHERE source_id IN (
    SELECT other.source_id FROM audience_statements own JOIN audience_statements other USING (audience_id)
    WHERE own.source_id = %(source)s)

-- reports --
-- Every report on these ACLs, and on those of other sources of the same workspace. Only Slack sources overlap.
WITH overlapping AS (
    SELECT DISTINCT other.source_id FROM audience_statements own JOIN audience_statements other USING (audience_id)
    WHERE own.source_id = %(source)s AND other.source_id <> own.source_id
        AND EXISTS (SELECT FROM sources WHERE id = %(source)s AND kind IN ('slack', 'slack-export'))
)
SELECT t.audience_id AS audience, t.source_id AS source, t.label, t.principals, t.expiring, t.as_of, t.listed,
    s.removed_at IS NULL AS active, s.trusted_until IS NOT NULL AS live,
    array_remove(ARRAY['employees', 'domain:' || s.domain], NULL) AS open_to, t.in_workspace, s.channel_readers AS readers,
    CASE WHEN starts_with(a.key, 'slack:') THEN split_part(a.key, ':', 2) END AS tenant
FROM audience_statements t JOIN sources s ON s.id = t.source_id JOIN audiences a ON a.id = t.audience_id
WHERE t.audience_id IN (
    SELECT unnest(%(ids)s::bigint[]) UNION SELECT audience_id FROM audience_statements WHERE source_id IN (TABLE overlapping))
