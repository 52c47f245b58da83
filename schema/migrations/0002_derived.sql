-- What the compiler derives. No table here stores an audience.

CREATE TABLE pipeline (version text NOT NULL);
INSERT INTO pipeline VALUES ('');

CREATE TABLE units (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    digest bytea UNIQUE,  -- null once retired
    team_id bigint NOT NULL REFERENCES teams,
    -- A unit's items share one audience, and it is dropped when any of them changes,
    -- so the first item answers for all.
    item_id bigint NOT NULL REFERENCES items,
    keys text[] NOT NULL,  -- every subject key that the unit can affect
    -- An edited file's unit is retired, not dropped, and is read only as of a day in [since, until).
    stated date,
    since date NOT NULL,
    until date,
    reading text,  -- a hash of the models and schema that it was read with
    arrival bigint NOT NULL,  -- its newest revision, which orders units the same however often they are derived
    linked boolean,  -- false while its reading waits to be placed and reconciled
    setback text  -- why the model's last try failed
);
CREATE INDEX ON units (item_id);
CREATE INDEX ON units (team_id, arrival) WHERE linked;

CREATE TABLE unit_items (
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    item_id bigint NOT NULL REFERENCES items,
    rendition_id bigint NOT NULL REFERENCES renditions,
    PRIMARY KEY (unit_id, item_id)
);
CREATE INDEX ON unit_items (item_id);
CREATE INDEX ON unit_items (rendition_id);

CREATE TABLE subjects (
    unit_id bigint PRIMARY KEY REFERENCES units ON DELETE CASCADE,
    keys text[] NOT NULL,
    refers text[] NOT NULL,
    record jsonb NOT NULL
);
CREATE INDEX ON subjects USING gin (keys) WITH (fastupdate = off);
CREATE INDEX ON subjects USING gin (refers) WITH (fastupdate = off);

CREATE TABLE claims (
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    position integer NOT NULL,
    record jsonb NOT NULL,
    said date,  -- in chat, whose threads span days
    vector vector,  -- from the local embedder, for the claims of a model's reading
    signs bit(384) GENERATED ALWAYS AS (binary_quantize(vector)) STORED,
    PRIMARY KEY (unit_id, position)
);
-- Out of line, each comparison would fetch it again.
ALTER TABLE claims ALTER vector SET STORAGE MAIN;

CREATE TABLE mentions (
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    position integer,  -- the claim's; null where the key is a person's name
    key text COLLATE "C" NOT NULL,
    name text NOT NULL,
    weight smallint NOT NULL,
    named boolean NOT NULL,
    voice text NOT NULL CHECK (voice IN ('document', 'chat', 'link', 'person')),
    said date
);
CREATE INDEX ON mentions (key);
CREATE INDEX ON mentions (unit_id, position);

CREATE TABLE passages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    record jsonb NOT NULL
);
CREATE INDEX ON passages (unit_id);

-- The texts whose vectors lead to a passage: its own, and the wiki's statements from it.
CREATE TABLE probes (
    passage_id bigint NOT NULL REFERENCES passages ON DELETE CASCADE,
    digest bytea NOT NULL,
    text text NOT NULL
);
CREATE INDEX ON probes (passage_id);
CREATE INDEX ON probes (digest);

CREATE TABLE postings (
    term text COLLATE "C" NOT NULL,
    passage_id bigint NOT NULL REFERENCES passages ON DELETE CASCADE,
    weight real NOT NULL
);
CREATE INDEX ON postings (term) INCLUDE (passage_id, weight);
CREATE INDEX ON postings (passage_id);

CREATE TABLE embeddings (
    digest bytea NOT NULL,
    model text NOT NULL,
    vector vector NOT NULL,
    PRIMARY KEY (digest, model)
);

-- The audiences that every member of a team could read at its last compile.
CREATE TABLE team_audiences (
    team_id bigint NOT NULL REFERENCES teams,
    audience_id bigint NOT NULL REFERENCES audiences,
    PRIMARY KEY (team_id, audience_id)
);

-- Items that have left one of those since: for another audience, or for none if they were hidden or deleted.
CREATE TABLE departures (
    team_id bigint NOT NULL,
    audience_id bigint,
    deleted boolean NOT NULL
);

-- The pages that belong in a team's repo. Readers' own pages are rendered on request.
CREATE TABLE pages (
    team_id bigint NOT NULL REFERENCES teams,
    slug text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    title text NOT NULL,
    type text NOT NULL,
    summary text NOT NULL,
    keys text[] NOT NULL,  -- that lead to the page
    consulted text[] NOT NULL,  -- that were looked up to link from it
    markdown text NOT NULL,
    git_hash text NOT NULL,
    article boolean NOT NULL,  -- made from a model's readings
    prose_size integer NOT NULL,  -- tokens of the claims that a model may turn into prose
    style text,  -- a hash of the models and conventions that wrote all of that prose
    PRIMARY KEY (team_id, slug)
);
CREATE INDEX ON pages (team_id, key);

-- Keys whose pages must be rendered again. Triggers fill it, so no writer can forget to.
CREATE TABLE stale_keys (
    team_id bigint NOT NULL,
    keys text[] NOT NULL
);

CREATE FUNCTION mark_stale() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stale_keys SELECT team_id, keys FROM changed;
    RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON units REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION mark_stale();
CREATE TRIGGER dropped AFTER DELETE ON units REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION mark_stale();
