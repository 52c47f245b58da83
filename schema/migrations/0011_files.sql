-- Who may read a file's earlier text, and what follows a file when it is moved or copied.

ALTER TABLE grants ADD since timestamptz NOT NULL DEFAULT 'epoch';
ALTER TABLE grants ALTER since SET DEFAULT now();

-- Who has belonged to each team and group, and when. Grants that have ended are here too, under 'audience:ID',
-- and so are the members of Slack workspaces, and under 'source:ID' the readers that limit a source's channels.
CREATE TABLE memberships (
    principal text NOT NULL,
    source_id bigint NOT NULL,  -- the source that knows a group, and otherwise 0
    member text NOT NULL,
    since timestamptz NOT NULL DEFAULT now(),
    until timestamptz
);
CREATE INDEX ON memberships (principal, member);
-- A workspace's members may be nearly all of the rows, which would make every look-up a scan.
CREATE INDEX ON memberships (principal) WHERE NOT starts_with(principal, 'workspace:');

CREATE FUNCTION note_members() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE whose text; source bigint := 0;
BEGIN
    IF TG_TABLE_NAME = 'teams' THEN
        whose := 'team:' || coalesce(NEW.name, OLD.name);
    ELSE
        whose := coalesce(NEW.principal, OLD.principal);
        source := coalesce(NEW.source_id, OLD.source_id);
    END IF;
    IF NEW.members IS DISTINCT FROM OLD.members THEN
        UPDATE memberships SET until = now()
        WHERE principal = whose AND source_id = source AND until IS NULL AND member NOT IN (SELECT unnest(NEW.members));
        INSERT INTO memberships SELECT whose, source, member
        FROM (SELECT unnest(NEW.members) EXCEPT SELECT unnest(OLD.members)) AS joined (member);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER joined AFTER INSERT OR UPDATE OF members OR DELETE ON teams FOR EACH ROW EXECUTE FUNCTION note_members();
CREATE TRIGGER joined AFTER INSERT OR UPDATE OF members OR DELETE ON groups FOR EACH ROW EXECUTE FUNCTION note_members();

CREATE FUNCTION note_ended_grants() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO memberships SELECT 'audience:' || audience_id, 0, principal, since, least(now(), expires_at) FROM ended;
    RETURN NULL;
END $$;

CREATE TRIGGER ended AFTER DELETE ON grants REFERENCING OLD TABLE AS ended
    FOR EACH STATEMENT EXECUTE FUNCTION note_ended_grants();

-- The audit log dates the readers of folders and the members of teams. Nothing dates a group's members.
INSERT INTO memberships SELECT principal, source_id, unnest(members) FROM groups;
INSERT INTO memberships VALUES ('team:company', 0, 'employees', 'epoch');

WITH entries AS (
    SELECT a.at, coalesce('team:' || (c.about->>'team'), 'audience:' || folder.id) AS whose, folder.id AS audience,
        coalesce(c.about->'members', c.about->'readers') AS people
    FROM audit a JOIN audit_contents c ON c.audit_id = a.id
    LEFT JOIN audiences folder ON folder.key = 'source:' || (c.about->>'source')
    WHERE a.action IN ('team.members', 'source.readers')
), spans AS (
    SELECT *, lead(at) OVER (PARTITION BY whose ORDER BY at) AS until FROM entries WHERE whose IS NOT NULL
), dated AS (
    UPDATE grants SET since = at FROM spans WHERE audience_id = audience AND until IS NULL
)
INSERT INTO memberships SELECT whose, 0, jsonb_array_elements_text(people), at, until FROM spans
WHERE audience IS NULL OR until IS NOT NULL;

-- These principals at a moment, with teams and groups opened up. A workspace may have too many members to list for each
-- edit, so it is followed by a space and the moment, and `was_among` looks them up.
CREATE FUNCTION members_at(principals text[], moment timestamptz) RETURNS text[] LANGUAGE sql STABLE AS $$
    WITH RECURSIVE found (principal) AS (
        SELECT unnest(principals)
        UNION
        SELECT m.member FROM found JOIN memberships m USING (principal)
        WHERE NOT starts_with(m.principal, 'workspace:') AND m.since <= moment AND (m.until IS NULL OR m.until > moment)
    )
    SELECT ARRAY(
        SELECT CASE WHEN starts_with(principal, 'workspace:') THEN principal || ' ' || extract(epoch FROM moment) ELSE principal END
        FROM found WHERE principal !~ '^(audience|source|team|group):')
$$;

-- Whether someone with these principals is one of those that `members_at` or `readers_at` returned.
CREATE FUNCTION was_among(past text[], principals text[]) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT past && principals OR EXISTS (
        SELECT FROM (
            SELECT split_part(dated, ' ', 1) AS principal, split_part(dated, ' ', 2)::numeric AS moment
            FROM unnest(past) AS dated WHERE starts_with(dated, 'workspace:') OFFSET 0
        ) workspace, LATERAL (
            SELECT FROM memberships m WHERE m.principal = workspace.principal AND m.member = ANY(principals)
                AND extract(epoch FROM m.since) <= moment AND (m.until IS NULL OR extract(epoch FROM m.until) > moment) LIMIT 1
        ) member)
$$;

-- The people who could read an audience at a moment. Of a grant to `within:4,7:employees`, they are those who were in
-- each of three circles: all employees, and the readers of sources 4 and 7.
CREATE FUNCTION readers_at(audience bigint, moment timestamptz) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE granted text[]; readers text[]; limits text; circle text[]; inside text[]; source text;
BEGIN
    granted := members_at(('audience:' || audience) || ARRAY(
        SELECT principal FROM grants
        WHERE audience_id = audience AND since <= moment AND (expires_at IS NULL OR expires_at > moment)), moment);
    readers := ARRAY(SELECT principal FROM unnest(granted) AS principal WHERE NOT starts_with(principal, 'within:'));
    FOR limits, inside IN
        SELECT split_part(principal, ':', 2), array_agg(substr(principal, length(split_part(principal, ':', 2)) + 9))
        FROM unnest(granted) AS principal WHERE starts_with(principal, 'within:') GROUP BY 1
    LOOP
        inside := members_at(inside, moment);
        FOREACH source IN ARRAY string_to_array(limits, ',') LOOP
            circle := members_at(ARRAY['source:' || source], moment);
            inside := CASE WHEN 'employees' = ANY(circle) THEN inside ELSE ARRAY(
                -- A limit names people by their addresses, and a channel by their accounts.
                SELECT member FROM unnest(circle) AS member, substring(member FROM '^email:(.*)') AS address
                WHERE was_among(inside, ARRAY[member, 'employees'] || ARRAY(
                    SELECT principal FROM accounts WHERE seen_emails @> ARRAY[address] AND address = ANY(aliases || email)))) END;
        END LOOP;
        readers := readers || inside;
    END LOOP;
    RETURN ARRAY(SELECT DISTINCT unnest(readers) ORDER BY 1);
END $$;

-- For a revision that an edit replaced: who could read it when it was last known to be current.
CREATE TABLE past_readers (
    revision_id bigint PRIMARY KEY REFERENCES revisions,
    principals text[] NOT NULL
);

-- A file in Drive or an upload may have had another audience then, unless its old unit is still there.
INSERT INTO past_readers
SELECT r.id, readers_at(i.audience_id, r.observed_at) FROM revisions r JOIN items i ON i.id = r.item_id
WHERE i.live AND r.id <> i.head_id AND r.seal IS NOT NULL AND (
    i.key ~ '^(file|slack):' OR EXISTS (SELECT FROM renditions n JOIN unit_items m ON m.rendition_id = n.id WHERE n.revision_id = r.id));

-- A file in a folder keeps its key when it is moved.
ALTER TABLE items
    ADD location text COLLATE "C",  -- its absolute path; empty if it is no longer where its key says, nor known to be elsewhere
    ADD copy_of bigint REFERENCES items,  -- the first item that had the content that it came with
    ADD released boolean NOT NULL DEFAULT false,  -- an admin let its personal data through
    -- Why a correction waits for the item that it corrects: that was deleted, or was given other readers.
    ADD detached text CHECK (detached IN ('deleted', 'shared'));
UPDATE items SET location = origin || '/' || substr(key, length(origin) + 7) WHERE starts_with(key, 'file:') AND origin <> '';
CREATE INDEX ON items (location) WHERE location IS NOT NULL;
CREATE INDEX ON items (copy_of) WHERE copy_of IS NOT NULL;
CREATE INDEX ON items (id) WHERE detached IS NOT NULL;

-- Corrections that were dropped with their item come back if its text still has what they correct.
WITH dropped AS (
    UPDATE items i SET detached = 'shared'
    WHERE anchor_id IS NOT NULL AND key <> '' AND NOT EXISTS (SELECT FROM holdings WHERE item_id = i.id)
    RETURNING id, scope
)
INSERT INTO holdings (source_id, item_id, revision_id, edited, scope, places, seen_at)
SELECT s.source_id, d.id, max(r.id), 0, d.scope, '{}', now()
FROM dropped d JOIN sightings s ON s.item_id = d.id JOIN revisions r ON r.item_id = d.id AND r.seal IS NOT NULL GROUP BY 1, 2, 5;

ALTER TABLE sources
    ADD readers_chosen boolean NOT NULL DEFAULT true,  -- false: an admin has never said who reads this folder
    ADD vouched text[] NOT NULL DEFAULT '{}',  -- 'readers', 'sending': what an admin chose for all that its first sync finds
    ADD moved_to bigint REFERENCES sources;  -- on the removed entry that stays at a moved folder's old path
UPDATE sources s SET readers_chosen = false FROM audience_statements t
WHERE s.kind = 'folder' AND t.source_id = s.id AND t.principals = '{team:company}';

-- Files that nobody reads until an admin releases them.
CREATE TABLE held_back (
    public_id text PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    cause text NOT NULL CHECK (cause IN ('personal', 'restricted', 'hidden')),
    reason text NOT NULL,
    source_id bigint REFERENCES sources,  -- the restricted folder that it came from
    revision_id bigint REFERENCES revisions  -- in which personal data was found
);

-- Not random, so that a backup from before this migration gets the same one.
ALTER TABLE installation ADD salt bytea;
UPDATE installation SET salt = sha256(convert_to('salt:' || id, 'UTF8'));
ALTER TABLE installation ALTER salt SET NOT NULL;

-- Salted hashes of erased files' contents and paths, which no sync stores again.
CREATE TABLE barred_contents (digest bytea PRIMARY KEY);
ALTER TABLE barred ADD hashed boolean NOT NULL DEFAULT false;  -- whether its content is among those
