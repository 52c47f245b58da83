-- People, teams, sources, and the append-only history.

CREATE EXTENSION IF NOT EXISTS vector;

-- The volume of originals is marked with it.
CREATE TABLE installation (id uuid NOT NULL);
INSERT INTO installation VALUES (gen_random_uuid());

CREATE TABLE people (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    role text NOT NULL DEFAULT 'employee' CHECK (role IN ('employee', 'compliance', 'admin')),
    reads_all boolean NOT NULL DEFAULT false  -- the audited grant
);

CREATE TABLE emails (
    address text PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people
);
CREATE INDEX ON emails (person_id);

CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people,
    digest bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    revoked_at timestamptz,
    kind text NOT NULL DEFAULT 'api' CHECK (kind IN ('api', 'session', 'link'))
);

-- A principal is 'employees', 'email:ADDRESS', 'domain:NAME', 'team:NAME', 'group:PROVIDER:ID' or 'PROVIDER:TENANT:ID'.
CREATE TABLE teams (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    members text[] NOT NULL,
    owner text,
    old_before date,  -- statements dated before this day are marked, unless they are confirmed
    committed text,  -- the commit that holds all its pages but the changed ones
    rewritten text NOT NULL DEFAULT 'never'  -- a random id of its repo's last erasure; a copy that missed it must go
);
INSERT INTO teams (name, members) VALUES ('company', '{employees}');

CREATE TABLE sources (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    kind text NOT NULL,
    location text NOT NULL,
    team_id bigint NOT NULL REFERENCES teams,
    cursor text NOT NULL DEFAULT '',
    as_of float8[] NOT NULL DEFAULT '{0,0}',
    options jsonb NOT NULL DEFAULT '{}',
    secrets bytea,  -- encrypted
    domain text,  -- the company's: what is shared with it is open to all employees
    paused boolean NOT NULL DEFAULT false,
    deafness text,  -- why no events arrive
    requested_at timestamptz,  -- an admin's "sync now"
    synced_at timestamptz,  -- when the last sync that missed nothing began
    trusted_until timestamptz,  -- after which a live source's restricted content is closed
    removed_at timestamptz,
    never_send boolean NOT NULL DEFAULT false,
    retention_days integer CHECK (retention_days > 0),
    passwords bytea  -- encrypted
);
CREATE UNIQUE INDEX ON sources (name) WHERE removed_at IS NULL;
CREATE UNIQUE INDEX ON sources (location) WHERE removed_at IS NULL;

-- The last sync of each depth.
CREATE TABLE syncs (
    source_id bigint NOT NULL REFERENCES sources,
    depth text NOT NULL CHECK (depth IN ('changes', 'sweep', 'full')),
    started_at timestamptz NOT NULL,
    finished_at timestamptz,
    error text,
    PRIMARY KEY (source_id, depth)
);

CREATE TABLE skips (
    source_id bigint NOT NULL REFERENCES sources,
    digest bytea NOT NULL,  -- of the item's key, or else of the path and reason
    key text,
    path text NOT NULL,
    reason text NOT NULL,
    count integer NOT NULL,
    audience text,
    missed boolean NOT NULL,
    depth text,
    seen_at timestamptz NOT NULL,
    PRIMARY KEY (source_id, digest)
);

-- Sends a channel or folder to another team than its source's.
CREATE TABLE routes (
    source_id bigint NOT NULL REFERENCES sources,
    place text NOT NULL,
    pattern text NOT NULL,  -- the place, for LIKE
    team_id bigint NOT NULL REFERENCES teams,
    PRIMARY KEY (source_id, pattern)
);

-- Slack's events, from their acknowledgement until they are stored.
CREATE TABLE inbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id bigint NOT NULL REFERENCES sources,
    received_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now(),
    tries integer NOT NULL DEFAULT 0,
    payload text NOT NULL
);
CREATE INDEX ON inbox (source_id, id);

-- What a source says of a person's identity at a provider, which is tied to them by email.
CREATE TABLE accounts (
    principal text NOT NULL,
    source_id bigint NOT NULL REFERENCES sources,
    name text NOT NULL,
    email text,
    aliases text[] NOT NULL,
    seen_emails text[] NOT NULL,
    standing text NOT NULL CHECK (standing IN ('employee', 'guest', 'deactivated')),
    as_of float8[] NOT NULL,
    PRIMARY KEY (principal, source_id)
);
CREATE INDEX ON accounts USING gin (seen_emails);

CREATE TABLE groups (
    principal text NOT NULL,
    source_id bigint NOT NULL REFERENCES sources,
    name text NOT NULL,
    members text[] NOT NULL,
    as_of float8[] NOT NULL,
    trusted_until timestamptz NOT NULL,
    PRIMARY KEY (principal, source_id)
);
CREATE INDEX ON groups USING gin (members);

CREATE TABLE audiences (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL UNIQUE,
    label text NOT NULL,
    doubt text  -- why its grants are narrower than a source says
);

-- What each source says of an audience. The grants are settled from these.
CREATE TABLE audience_statements (
    audience_id bigint NOT NULL REFERENCES audiences,
    source_id bigint NOT NULL REFERENCES sources,
    label text NOT NULL,
    principals text[] NOT NULL,
    expiring jsonb NOT NULL,
    as_of float8[] NOT NULL,
    listed boolean NOT NULL,
    stated_at timestamptz NOT NULL,
    PRIMARY KEY (audience_id, source_id)
);
CREATE INDEX ON audience_statements (source_id);

CREATE TABLE grants (
    audience_id bigint NOT NULL REFERENCES audiences,
    principal text NOT NULL,
    expires_at timestamptz,
    source_id bigint REFERENCES sources,  -- the live source that must still be trusted, if any
    PRIMARY KEY (audience_id, principal)
);
CREATE INDEX ON grants (principal);

-- The mutable side of an item: where it stands now. Its history is in revisions.
CREATE TABLE items (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id text NOT NULL UNIQUE,
    key text NOT NULL,
    kind text NOT NULL,
    origin text NOT NULL,
    scope text COLLATE "C" NOT NULL,
    head_id bigint,
    live boolean NOT NULL DEFAULT false,
    team_id bigint REFERENCES teams,
    audience_id bigint REFERENCES audiences,
    ts numeric,  -- a message's, with that of its thread
    thread numeric,
    pending boolean NOT NULL DEFAULT false,
    failure text,  -- why nothing could be derived from it
    anchor_id bigint REFERENCES items  -- a correction has the readers and the team of the item that it corrects
);
CREATE INDEX ON items (origin, ts);
CREATE INDEX ON items (origin, thread) WHERE thread IS NOT NULL;
CREATE INDEX ON items (scope);
CREATE INDEX ON items (key text_pattern_ops);
CREATE INDEX ON items (audience_id, team_id);
CREATE INDEX ON items (anchor_id) WHERE anchor_id IS NOT NULL;
CREATE INDEX ON items (team_id, head_id) WHERE live AND kind = 'file';
CREATE INDEX ON items (id) WHERE pending AND kind = 'file';
CREATE INDEX ON items (origin, ts) WHERE pending;

-- By public id, because a preview shows items that are not stored yet.
CREATE TABLE hidden (
    public_id text PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now()
);

-- Opaque ids and salted hashes only, so that erasing content leaves the chain whole.
CREATE TABLE revisions (
    id bigint PRIMARY KEY,
    item_id bigint NOT NULL REFERENCES items,
    number integer NOT NULL,
    observed_at timestamptz NOT NULL,
    seal bytea,  -- null for a deletion
    hash bytea NOT NULL,
    UNIQUE (item_id, number)
);
CREATE INDEX ON revisions (observed_at);
ALTER TABLE items ADD FOREIGN KEY (head_id) REFERENCES revisions;

-- Originals by SHA-256. Messages are held here; files lie in a folder or a bucket.
CREATE TABLE blobs (
    digest bytea PRIMARY KEY,
    size bigint NOT NULL,
    content bytea
);
CREATE INDEX ON blobs (digest) WHERE content IS NULL;

CREATE TABLE revision_contents (
    revision_id bigint PRIMARY KEY REFERENCES revisions,
    salt bytea NOT NULL,
    blob bytea NOT NULL REFERENCES blobs,
    about jsonb NOT NULL  -- the item's key, media type, path, url, author, authored time, details
);
CREATE INDEX ON revision_contents (blob);
-- Here and elsewhere: no plan depends on this column, and it would take most of the time of an ANALYZE.
ALTER TABLE revision_contents ALTER about SET STATISTICS 0;

-- The revision that each source holds of an item. Overlapping sources may hold different ones.
CREATE TABLE holdings (
    source_id bigint NOT NULL REFERENCES sources,
    item_id bigint NOT NULL REFERENCES items,
    revision_id bigint REFERENCES revisions,  -- null: the source says that it was deleted
    audience_id bigint REFERENCES audiences,
    stamp text,
    edited float8 NOT NULL,
    scope text COLLATE "C" NOT NULL,
    places text[] NOT NULL,
    seen_at timestamptz NOT NULL,
    PRIMARY KEY (item_id, source_id)
);
CREATE INDEX ON holdings (source_id, scope);

-- The ranges of scopes that a source has listed in full.
CREATE TABLE listings (
    source_id bigint NOT NULL REFERENCES sources,
    first text COLLATE "C" NOT NULL,
    last text COLLATE "C" NOT NULL,
    PRIMARY KEY (source_id, first)
);

CREATE TABLE renditions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    revision_id bigint NOT NULL REFERENCES revisions,
    parser integer NOT NULL,
    text text NOT NULL,
    outline jsonb,  -- the place map; null when parsing failed
    redactions integer NOT NULL,
    error text,
    -- What a try that failed, left something out or used OCR had to work with. Empty if nothing could improve on it.
    means text NOT NULL DEFAULT '',
    UNIQUE (revision_id, parser, means)
);
CREATE INDEX ON renditions (revision_id) WHERE means <> '';
ALTER TABLE renditions ALTER outline SET STATISTICS 0;

-- The one that counts for each revision and parser: a final one, or else the last that gave any text, or else the last.
CREATE VIEW best_renditions AS SELECT * FROM renditions n
WHERE means = '' OR NOT EXISTS (
    SELECT FROM renditions WHERE revision_id = n.revision_id AND parser = n.parser
        AND (means = '', error IS NULL, id) > (false, n.error IS NULL, n.id));

CREATE TABLE audit (
    id bigint PRIMARY KEY,
    at timestamptz NOT NULL,
    action text NOT NULL,
    seal bytea NOT NULL,
    hash bytea NOT NULL
);
CREATE INDEX ON audit (action, id);

CREATE TABLE audit_contents (
    audit_id bigint PRIMARY KEY REFERENCES audit,
    salt bytea NOT NULL,
    about jsonb NOT NULL  -- the actor, and what they acted on
);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only: % is refused', TG_TABLE_NAME, TG_OP
        USING ERRCODE = 'restrict_violation';
END $$;

DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY '{revisions,audit,audit_contents}'::text[] LOOP
        EXECUTE format('CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON %I '
                       'FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()', name);
    END LOOP;
END $$;
