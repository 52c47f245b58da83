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

-- Who was in a workspace or within a limit, and when, for `readers_at`.
CREATE FUNCTION note_channel_readers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE memberships SET until = now()
    WHERE principal = 'source:' || NEW.id AND until IS NULL AND member NOT IN (SELECT unnest(NEW.channel_readers));
    INSERT INTO memberships SELECT 'source:' || NEW.id, 0, member
    FROM (SELECT unnest(NEW.channel_readers) EXCEPT SELECT unnest(OLD.channel_readers)) AS joined (member);
    RETURN NULL;
END $$;
CREATE TRIGGER joined AFTER UPDATE OF channel_readers ON sources FOR EACH ROW EXECUTE FUNCTION note_channel_readers();

-- It takes columns and not a row, since a dry run's copy of the table has another row type.
CREATE FUNCTION workspace_of(principal text, standing text, in_workspace boolean) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN starts_with(principal, 'slack:') AND standing = 'employee' AND in_workspace
        THEN 'workspace:slack:' || split_part(principal, ':', 2) END
$$;
CREATE FUNCTION note_workspace_member() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    was text := workspace_of(OLD.principal, OLD.standing, OLD.in_workspace);
    is_now text := workspace_of(NEW.principal, NEW.standing, NEW.in_workspace);
BEGIN
    IF was IS NOT NULL AND is_now IS NULL THEN
        UPDATE memberships SET until = now()
        WHERE principal = was AND member = OLD.principal AND source_id = OLD.source_id AND until IS NULL;
    ELSIF was IS NULL AND is_now IS NOT NULL THEN
        INSERT INTO memberships VALUES (is_now, NEW.source_id, NEW.principal);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER joined AFTER INSERT OR UPDATE OR DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION note_workspace_member();
INSERT INTO memberships SELECT workspace, source_id, principal, 'epoch'
FROM accounts, workspace_of(principal, standing, in_workspace) AS workspace WHERE workspace IS NOT NULL;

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
