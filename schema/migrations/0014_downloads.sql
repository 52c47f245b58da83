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
-- Each batch of a sync looks up every private channel, and would go through a list of pending entries once for each.
CREATE INDEX ON blobs USING gin (named_channels(content)) WITH (fastupdate = off) WHERE named_channels(content) <> '{}';
