-- The schema's versions, what models said and cost, and what is derived from their replies.

CREATE TABLE schema_versions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    team_id bigint REFERENCES teams,  -- null for the company's schema
    at timestamptz NOT NULL DEFAULT now(),
    files jsonb NOT NULL
);

-- By a hash of the model and its whole input. Prompts themselves are not kept.
CREATE TABLE replies (
    digest bytea PRIMARY KEY,
    step text NOT NULL,
    model text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    reply jsonb NOT NULL
);

CREATE TABLE reply_revisions (
    digest bytea NOT NULL REFERENCES replies ON DELETE CASCADE,
    revision_id bigint NOT NULL REFERENCES revisions,
    PRIMARY KEY (digest, revision_id)
);
CREATE INDEX ON reply_revisions (revision_id);

-- Prompts that got no usable reply, so that one is not paid for at every build.
CREATE TABLE failed_prompts (
    digest bytea PRIMARY KEY,
    at timestamptz NOT NULL,
    tries integer NOT NULL,
    too_long boolean NOT NULL,
    reason text NOT NULL
);

CREATE TABLE spend (
    day date NOT NULL,
    model text NOT NULL,
    step text NOT NULL,
    calls bigint NOT NULL,
    sent bigint NOT NULL,
    cached bigint NOT NULL,
    received bigint NOT NULL,
    cost float8,  -- null without prices
    PRIMARY KEY (day, model, step)
);

CREATE TABLE entities (
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    position integer NOT NULL,
    key text COLLATE "C" NOT NULL,
    keys text[] NOT NULL,
    handles text[] NOT NULL,
    record jsonb NOT NULL,
    PRIMARY KEY (unit_id, position)
);
CREATE INDEX ON entities (key);
CREATE INDEX ON entities USING gin (keys) WITH (fastupdate = off);
CREATE INDEX ON entities USING gin (handles) WITH (fastupdate = off);

-- Between two claims or two entities, from the unit that arrived later. Seen by whoever can read both.
-- An unrelated pair is kept too, so that when one of it goes, the next nearest is compared.
CREATE TABLE links (
    kind text NOT NULL CHECK (kind IN ('claim', 'entity')),
    one_unit bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    one_position integer NOT NULL,
    other_unit bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    other_position integer NOT NULL,
    relation text NOT NULL CHECK (relation IN ('same', 'different', 'conflicts', 'corrects', 'corrected', 'unrelated')),
    pooled boolean NOT NULL,  -- chosen and decided among all that employees can read, so not for guests
    PRIMARY KEY (one_unit, other_unit, kind, one_position, other_position)
);
CREATE INDEX ON links (other_unit);

CREATE FUNCTION mark_linked_stale() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stale_keys SELECT team_id, keys FROM units
    WHERE id IN (SELECT unnest(ARRAY[one_unit, other_unit]) FROM changed WHERE relation <> 'unrelated');
    IF TG_OP = 'DELETE' THEN
        UPDATE units SET linked = false WHERE id IN (SELECT one_unit FROM changed);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON links REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION mark_linked_stale();
CREATE TRIGGER dropped AFTER DELETE ON links REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION mark_linked_stale();

CREATE TABLE rejects (
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    position integer NOT NULL,
    record jsonb NOT NULL,
    PRIMARY KEY (unit_id, position)
);

-- Shown only to a member who sees every one of `claims`, which are all that its prompt held.
CREATE TABLE prose (
    team_id bigint NOT NULL REFERENCES teams,
    page_key text COLLATE "C" NOT NULL,
    record jsonb NOT NULL
);
CREATE INDEX ON prose (team_id, page_key);

-- Recent answers, which their asker can follow up or save. `renditions` is all that their prompts held.
CREATE TABLE turns (
    id text PRIMARY KEY,
    asker text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    renditions bigint[] NOT NULL,
    record jsonb NOT NULL
);
CREATE INDEX ON turns (at);

CREATE TABLE saved_answers (
    id text PRIMARY KEY,
    team_id bigint NOT NULL REFERENCES teams,
    key text COLLATE "C" NOT NULL,
    saver text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    renditions bigint[] NOT NULL,
    cited bigint[] NOT NULL,
    record jsonb NOT NULL
);
CREATE INDEX ON saved_answers (team_id, key);
