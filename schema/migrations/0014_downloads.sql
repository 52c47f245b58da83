-- Who may download a file's original, and which messages hold a channel's name.

-- Those of its principals who may have the originals of its files. Null: all of them.
ALTER TABLE audiences ADD downloaders text[];
-- What Drive allows is not known until the next sync, which states every audience again.
UPDATE audiences SET downloaders = '{}' WHERE starts_with(key, 'drive:');

-- A stored message ends with the names of the people and channels that it mentions, by id. Users' ids begin with U or W.
CREATE FUNCTION named_channels(content bytea) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT ARRAY(
        SELECT found[1] FROM string_to_array(encode(content, 'escape'), ',"names":{') AS parts,
            regexp_matches(parts[cardinality(parts)], '(?:^|,)"([^UW"][^"]*)":"', 'g') AS found
        WHERE cardinality(parts) > 1)
$$;
-- A first sync looks up every private channel, and would go through a list of pending entries once for each.
CREATE INDEX ON blobs USING gin (named_channels(content)) WITH (fastupdate = off) WHERE named_channels(content) <> '{}';

-- Channels that may have stopped being public since messages were last searched for their names.
CREATE TABLE name_checks (audience_id bigint NOT NULL);
INSERT INTO name_checks SELECT id FROM audiences WHERE starts_with(key, 'slack:');

CREATE FUNCTION check_name() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'audiences' THEN
        INSERT INTO name_checks VALUES (NEW.id);
    ELSE
        INSERT INTO name_checks SELECT id FROM audiences WHERE id = OLD.audience_id AND starts_with(key, 'slack:');
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER first_seen AFTER INSERT ON audiences
    FOR EACH ROW WHEN (starts_with(NEW.key, 'slack:')) EXECUTE FUNCTION check_name();
CREATE TRIGGER closed AFTER UPDATE OF members_only ON audiences
    FOR EACH ROW WHEN (OLD.members_only AND NOT NEW.members_only) EXECUTE FUNCTION check_name();
CREATE TRIGGER closed AFTER DELETE ON grants
    FOR EACH ROW WHEN (OLD.principal ~ '^(within:[0-9,]+:)?employees$') EXECUTE FUNCTION check_name();
