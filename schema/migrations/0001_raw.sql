-- People, teams, sources, and the append-only history.

CREATE EXTENSION IF NOT EXISTS vector;

CREATE TABLE people (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    role text NOT NULL DEFAULT 'employee' CHECK (role IN ('employee', 'compliance', 'admin'))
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
    expires_at timestamptz,
    revoked_at timestamptz
);

-- A principal is 'employees', 'email:ADDRESS', 'team:NAME' or 'PROVIDER:TENANT:ID'.
CREATE TABLE teams (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    members text[] NOT NULL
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
    skipped jsonb NOT NULL DEFAULT '[]',
    error text,
    synced_at timestamptz,
    removed_at timestamptz
);
CREATE UNIQUE INDEX ON sources (name) WHERE removed_at IS NULL;
CREATE UNIQUE INDEX ON sources (location) WHERE removed_at IS NULL;

-- What a source says of a person's identity at a provider, which is tied to them by email.
CREATE TABLE accounts (
    principal text NOT NULL,
    source_id bigint NOT NULL REFERENCES sources,
    name text NOT NULL,
    email text,
    seen_emails text[] NOT NULL,
    standing text NOT NULL CHECK (standing IN ('employee', 'guest', 'deactivated')),
    as_of float8[] NOT NULL,
    PRIMARY KEY (principal, source_id)
);
CREATE INDEX ON accounts USING gin (seen_emails);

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
    pending boolean NOT NULL DEFAULT false,
    failure text  -- why nothing could be derived from it
);
CREATE INDEX ON items (origin);
CREATE INDEX ON items (scope);
CREATE INDEX ON items (audience_id);
CREATE INDEX ON items (id) WHERE pending;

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
ALTER TABLE items ADD FOREIGN KEY (head_id) REFERENCES revisions;

-- Originals by SHA-256. Messages are held here; files lie in the blob folder.
CREATE TABLE blobs (
    digest bytea PRIMARY KEY,
    size bigint NOT NULL,
    content bytea
);

CREATE TABLE revision_contents (
    revision_id bigint PRIMARY KEY REFERENCES revisions,
    salt bytea NOT NULL,
    blob bytea NOT NULL REFERENCES blobs,
    about jsonb NOT NULL  -- the item's key, media type, path, url, author, authored time, details
);
CREATE INDEX ON revision_contents (blob);

-- The revision that each source holds of an item. Overlapping sources may hold different ones.
CREATE TABLE holdings (
    source_id bigint NOT NULL REFERENCES sources,
    item_id bigint NOT NULL REFERENCES items,
    revision_id bigint REFERENCES revisions,  -- null: the source says that it was deleted
    audience_id bigint REFERENCES audiences,
    stamp text,
    edited float8 NOT NULL DEFAULT 0,
    PRIMARY KEY (source_id, item_id)
);
CREATE INDEX ON holdings (item_id);

-- The ranges of scopes that a source has listed in full.
CREATE TABLE listings (
    source_id bigint NOT NULL REFERENCES sources,
    first text COLLATE "C" NOT NULL,
    last text COLLATE "C" NOT NULL,
    PRIMARY KEY (source_id, first, last)
);

CREATE TABLE renditions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    revision_id bigint NOT NULL REFERENCES revisions,
    parser integer NOT NULL,
    text text NOT NULL,
    outline jsonb,  -- the place map; null when parsing failed
    redactions integer NOT NULL,
    error text,
    UNIQUE (revision_id, parser)
);

CREATE TABLE audit (
    id bigint PRIMARY KEY,
    at timestamptz NOT NULL,
    action text NOT NULL,
    seal bytea NOT NULL,
    hash bytea NOT NULL
);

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
    FOREACH name IN ARRAY '{revisions,revision_contents,blobs,renditions,audit,audit_contents}'::text[] LOOP
        EXECUTE format('CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON %I '
                       'FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()', name);
    END LOOP;
END $$;
