-- A model's description of a picture is a claim and some passages of its document's unit.

-- Such a claim's `standing` is always 'picture', so that no query takes it for the document's own words.
-- What the reviews make of it is in `picture_standing`.
ALTER TABLE claims ADD picture_standing text, DROP CONSTRAINT claims_standing_check,
    ADD CONSTRAINT claims_standing_check
        CHECK (standing IN ('open', 'approved', 'draft', 'rejected', 'superseded', 'picture')) NOT VALID;

-- The documents whose pictures have been gone through.
CREATE TABLE picture_checks (
    unit_id bigint PRIMARY KEY REFERENCES units ON DELETE CASCADE,
    fingerprint text NOT NULL,  -- of the model and the parser
    items bigint[] NOT NULL DEFAULT '{}',  -- that its descriptions come from: the document, and picture files beside it
    files bigint[] NOT NULL DEFAULT '{}',  -- the renditions of those picture files
    paths text[] NOT NULL DEFAULT '{}',  -- where it looks for picture files, found or not
    has_withheld boolean NOT NULL DEFAULT false,  -- a picture was passed over, because the text beside it is cut
    due_at timestamptz  -- when to go through it again
);
CREATE INDEX ON picture_checks USING gin (items) WITH (fastupdate = off);
CREATE INDEX ON picture_checks USING gin (paths) WITH (fastupdate = off);

-- All of a unit's descriptions go together, so that its claims keep consecutive positions. Those that still hold
-- return from the stored replies.
CREATE FUNCTION drop_descriptions(unit_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WITH dropped AS (
        DELETE FROM claims WHERE unit_id = ANY(unit_ids) AND standing = 'picture'
        RETURNING unit_id, (record->'evidence'->'start')::integer AS start
    ), uncut AS (
        DELETE FROM cuts c USING dropped d WHERE c.unit_id = d.unit_id AND lower(c.span) >= d.start
    ), unindexed AS (
        DELETE FROM passages WHERE unit_id = ANY(ARRAY(SELECT unit_id FROM dropped)) AND coalesce(whole, record)->'pieces'->0 ? 'picture'
    )
    INSERT INTO stale_keys SELECT team_id, keys FROM units WHERE id = ANY(ARRAY(SELECT unit_id FROM dropped));
    DELETE FROM picture_checks WHERE unit_id = ANY(unit_ids);
END $$;

CREATE FUNCTION follow_picture_sources() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE described bigint[];
BEGIN
    IF (OLD.head_id, OLD.live, OLD.audience_id) IS DISTINCT FROM (NEW.head_id, NEW.live, NEW.audience_id) THEN
        described := ARRAY(SELECT unit_id FROM picture_checks WHERE items @> ARRAY[NEW.id]);
        IF described <> '{}' THEN
            PERFORM drop_descriptions(described);
        END IF;
    END IF;
    IF NEW.live AND NOT NEW.pending THEN
        UPDATE picture_checks SET due_at = now()
        WHERE paths @> ARRAY[(SELECT about->>'path' FROM revision_contents WHERE revision_id = NEW.head_id)];
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER pictured AFTER UPDATE OF head_id, live, audience_id, pending ON items FOR EACH ROW
    WHEN (NEW.kind = 'file' AND (OLD.head_id IS DISTINCT FROM NEW.head_id OR OLD.live <> NEW.live
        OR OLD.audience_id IS DISTINCT FROM NEW.audience_id OR OLD.pending <> NEW.pending))
    EXECUTE FUNCTION follow_picture_sources();

CREATE FUNCTION follow_copy_restrictions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM drop_descriptions(ARRAY(SELECT u.id FROM items i JOIN units u ON u.item_id = i.id WHERE i.audience_id = NEW.id));
    RETURN NULL;
END $$;
CREATE TRIGGER pictured AFTER UPDATE OF downloaders ON audiences FOR EACH ROW
    WHEN (OLD.downloaders IS NULL AND NEW.downloaders IS NOT NULL) EXECUTE FUNCTION follow_copy_restrictions();
