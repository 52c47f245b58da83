-- What the compiler derives. No table here stores an audience.

CREATE TABLE pipeline (
    version text NOT NULL,
    embedder text  -- that the embed step last had
);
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
    setback text,  -- why the model's last try failed
    unscreened boolean NOT NULL DEFAULT false
);
CREATE INDEX ON units (item_id);
CREATE INDEX ON units (team_id, arrival) WHERE linked;
CREATE INDEX ON units (id) WHERE unscreened;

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
CREATE INDEX ON subjects ((record->>'redirect')) WHERE record ? 'redirect';
CREATE INDEX ON subjects (((record->>'key') COLLATE "C"));

CREATE TABLE claims (
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    position integer NOT NULL,
    record jsonb NOT NULL,
    said date,  -- in chat, whose threads span days
    vector vector,  -- from the local embedder, for the claims of a model's reading
    signs bit(384) GENERATED ALWAYS AS (binary_quantize(vector)) STORED,
    id text NOT NULL DEFAULT '',
    risks text[] NOT NULL DEFAULT '{}',
    -- `standing` decides who sees it, and `state` is what reviewers are told.
    standing text NOT NULL DEFAULT 'open' CHECK (standing IN ('open', 'approved', 'draft', 'rejected', 'superseded')),
    state text NOT NULL DEFAULT 'unreviewed',
    review_id bigint,
    PRIMARY KEY (unit_id, position)
);
CREATE INDEX ON claims (id);
CREATE INDEX ON claims (review_id) WHERE review_id IS NOT NULL;
-- Out of line, each comparison would fetch it again.
ALTER TABLE claims ALTER vector SET STORAGE MAIN, ALTER record SET STATISTICS 0;

-- The most numerous rows. A foreign key would double the time to store them, so a trigger drops them with their unit.
CREATE TABLE mentions (
    unit_id bigint NOT NULL,
    position integer,  -- the claim's; null where the key is a person's name
    key text COLLATE "C" NOT NULL,
    name text NOT NULL,
    weight smallint NOT NULL,
    named boolean NOT NULL,
    voice text NOT NULL CHECK (voice IN ('document', 'chat', 'link', 'person')),
    said date,
    standing text NOT NULL DEFAULT 'open'
);
CREATE INDEX ON mentions (key);
CREATE INDEX ON mentions (key) WHERE named;
CREATE INDEX ON mentions (unit_id, position);
ALTER TABLE mentions ALTER name SET STATISTICS 0;

CREATE FUNCTION drop_mentions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM mentions WHERE unit_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER mentioned AFTER DELETE ON units FOR EACH ROW EXECUTE FUNCTION drop_mentions();

CREATE TABLE passages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    record jsonb NOT NULL,
    whole jsonb  -- as it was extracted, if anything is cut from `record`
);
CREATE INDEX ON passages (unit_id, id);
ALTER TABLE passages ALTER record SET STATISTICS 0;

-- A passage's terms, as numbers, and their BM25 weights. Its score is an inner product with the query's.
CREATE TABLE keywords (
    passage_id bigint PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    unit_id bigint NOT NULL,
    terms integer[] NOT NULL,
    weights sparsevec NOT NULL
);
ALTER TABLE keywords ALTER terms SET STORAGE MAIN, ALTER weights SET STORAGE MAIN;
-- Every search reads the pending list, so it stays short.
CREATE INDEX ON keywords USING gin (terms) WITH (gin_pending_list_limit = 512);
-- A sample, from which common terms' frequencies are estimated.
CREATE INDEX ON keywords USING gin (terms) WITH (gin_pending_list_limit = 64) WHERE mod(passage_id, 64) = 0;
CREATE INDEX ON keywords (passage_id) WHERE mod(passage_id, 64) = 0;

-- The text whose vector leads to a passage. Search reads the indexes alone.
CREATE TABLE probes (
    passage_id bigint NOT NULL REFERENCES passages ON DELETE CASCADE,
    digest bytea NOT NULL,
    text text NOT NULL,
    unit_id bigint NOT NULL
);
CREATE INDEX ON probes (passage_id) INCLUDE (digest);
CREATE INDEX ON probes (digest) INCLUDE (passage_id, unit_id);

CREATE TABLE embeddings (
    digest bytea NOT NULL,
    model text NOT NULL,
    vector halfvec NOT NULL,
    PRIMARY KEY (digest, model)
);
ALTER TABLE embeddings ALTER vector SET STORAGE MAIN;

-- The texts that have come or gone since the embed step last looked.
CREATE TABLE changed_probes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    digest bytea NOT NULL
);

CREATE FUNCTION note_probes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changed_probes (digest) SELECT digest FROM changed;
    RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON probes REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_probes();
CREATE TRIGGER dropped AFTER DELETE ON probes REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_probes();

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
CREATE INDEX ON pages (team_id, type, slug);
CREATE INDEX ON pages USING gin (keys) WITH (fastupdate = off);
CREATE INDEX ON pages USING gin (consulted) WITH (fastupdate = off);
CREATE INDEX ON pages (team_id) WHERE prose_size > 0 OR type = 'answer';
CREATE INDEX ON pages (team_id) WHERE article;

-- For an opening that many statements share, a hash of all that pages can show of them.
CREATE TABLE echoes (
    team_id bigint NOT NULL REFERENCES teams,
    key bytea NOT NULL,  -- hashed too
    digest bytea NOT NULL,
    PRIMARY KEY (team_id, key)
);

-- Keys whose pages must be rendered again. Triggers fill it, so no writer can forget to.
CREATE TABLE stale_keys (
    team_id bigint NOT NULL,
    keys text[] NOT NULL
);

-- A correction stands on the pages of the item that it corrects.
CREATE FUNCTION mark_stale() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stale_keys SELECT team_id, keys FROM changed
    UNION ALL
    SELECT u.team_id, u.keys FROM changed c JOIN items i ON i.id = c.item_id
    JOIN unit_items m ON m.item_id = i.anchor_id JOIN units u ON u.id = m.unit_id;
    RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON units REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION mark_stale();
CREATE TRIGGER dropped AFTER DELETE ON units REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION mark_stale();
