-- A limit on company-wide access from a source that is not syncing, and who reads the channels of a Slack workspace.

-- After this, even what a live source has opened to all employees is closed.
ALTER TABLE sources ADD company_trusted_until timestamptz;
UPDATE sources SET company_trusted_until = trusted_until + interval '13 days';

-- Whether the grant lasts until its source's company_trusted_until, and not only its trusted_until.
ALTER TABLE grants ADD company_wide boolean NOT NULL DEFAULT false;
UPDATE grants g SET company_wide = true, source_id = t.source_id
FROM audience_statements t JOIN sources s ON s.id = t.source_id
WHERE t.audience_id = g.audience_id AND g.source_id IS NULL AND s.removed_at IS NULL AND s.trusted_until IS NOT NULL
    AND NOT EXISTS (
        SELECT FROM audience_statements newer JOIN sources export ON export.id = newer.source_id
        WHERE newer.audience_id = t.audience_id AND export.removed_at IS NULL AND export.kind = 'slack-export'
            AND newer.as_of[1] > t.as_of[1] AND newer.as_of[2] > t.as_of[2]);

-- The Slack workspaces that each source has read.
CREATE TABLE workspaces (
    source_id bigint NOT NULL REFERENCES sources,
    tenant text NOT NULL,
    members_only boolean NOT NULL,  -- it is on Enterprise Grid, or has been read beside another workspace
    PRIMARY KEY (source_id, tenant)
);

-- For Slack and its exports: '{employees}' opens the public channels to all, and anything else limits every channel.
ALTER TABLE sources ADD channel_readers text[];

ALTER TABLE accounts ADD in_workspace boolean NOT NULL DEFAULT true;  -- false: known only from a shared channel
ALTER TABLE audience_statements
    ADD frozen boolean NOT NULL DEFAULT false,  -- the channel was archived, and its members can no longer be read
    ADD in_workspace boolean NOT NULL DEFAULT true;  -- false: it belongs to a Grid organisation as a whole
ALTER TABLE audiences
    ADD members_only boolean NOT NULL DEFAULT false,  -- a public channel that is not open to all employees
    ADD limited_by bigint[] NOT NULL DEFAULT '{}';  -- the sources whose readers alone may read it
CREATE INDEX ON audiences (limited_by) WHERE limited_by <> '{}';

WITH found AS (
    SELECT DISTINCT t.source_id, split_part(a.key, ':', 2) AS tenant
    FROM audience_statements t JOIN audiences a ON a.id = t.audience_id JOIN sources s ON s.id = t.source_id
    WHERE s.kind IN ('slack', 'slack-export') AND s.removed_at IS NULL
)
INSERT INTO workspaces SELECT source_id, tenant, (SELECT count(DISTINCT tenant) > 1 FROM found) FROM found;

WITH narrowed AS (
    UPDATE grants g SET principal = 'workspace:slack:' || split_part(a.key, ':', 2), company_wide = false FROM audiences a
    WHERE a.id = g.audience_id AND g.principal = 'employees' AND starts_with(a.key, 'slack:')
        AND split_part(a.key, ':', 2) IN (SELECT tenant FROM workspaces WHERE members_only)
    RETURNING a.id
)
UPDATE audiences SET members_only = true WHERE id IN (TABLE narrowed);
