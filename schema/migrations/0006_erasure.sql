-- Erasure, the one exception to append-only, with what limits it.

-- Every source that ever held an item. Holdings end when the item is deleted.
CREATE TABLE sightings (
    source_id bigint NOT NULL REFERENCES sources,
    item_id bigint NOT NULL REFERENCES items,
    PRIMARY KEY (source_id, item_id)
);

-- The items that a team's repo may hold something of, each with the last commit from before it could.
CREATE TABLE exposures (
    id bigint GENERATED ALWAYS AS IDENTITY,
    team_id bigint NOT NULL REFERENCES teams,
    item_id bigint NOT NULL REFERENCES items,
    parent text,  -- empty for none; null until the next commit
    PRIMARY KEY (item_id, team_id)
);
CREATE INDEX ON exposures (team_id) WHERE parent IS NULL;

-- A purge only rewrites repos. The audit entry holds who asked and why, and a hash of the erased revisions' ids.
CREATE TABLE erasures (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('erasure', 'retention', 'purge')),
    audit_id bigint NOT NULL UNIQUE REFERENCES audit,
    items bigint[] NOT NULL,
    anchors bigint[] NOT NULL DEFAULT '{}',  -- items that stay, but from whose coming repos are rewritten too
    removed jsonb NOT NULL DEFAULT '{}',
    copies text[] NOT NULL DEFAULT '{}',
    repos jsonb NOT NULL DEFAULT '[]',
    finished_at timestamptz
);

CREATE TABLE erased_revisions (
    revision_id bigint PRIMARY KEY REFERENCES revisions,
    erasure_id bigint NOT NULL REFERENCES erasures
);
CREATE INDEX ON erased_revisions (erasure_id);

-- Erased originals whose files are yet to be deleted.
CREATE TABLE condemned (digest bytea PRIMARY KEY);

-- What no sync may store again.
CREATE TABLE barred (public_id text PRIMARY KEY);

CREATE TABLE holds (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    target jsonb NOT NULL,  -- emptied on release, as it may name a person
    reason text NOT NULL,
    placed_by text NOT NULL,
    placed_at timestamptz NOT NULL DEFAULT now(),
    released_at timestamptz
);

CREATE FUNCTION refuse_unless_erased() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'blobs' THEN
        IF NOT EXISTS (SELECT FROM revision_contents WHERE blob = OLD.digest) THEN
            RETURN OLD;
        END IF;
    ELSIF EXISTS (SELECT FROM erased_revisions WHERE revision_id = OLD.revision_id) THEN
        RETURN OLD;
    END IF;
    RAISE EXCEPTION '% is append-only: DELETE is refused', TG_TABLE_NAME USING ERRCODE = 'restrict_violation';
END $$;

DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY '{revision_contents,renditions,blobs}'::text[] LOOP
        EXECUTE format('CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON %I '
                       'FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()', name);
        EXECUTE format('CREATE TRIGGER erasable BEFORE DELETE ON %I '
                       'FOR EACH ROW EXECUTE FUNCTION refuse_unless_erased()', name);
    END LOOP;
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON erased_revisions
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
