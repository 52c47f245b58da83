-- Reading a file again, when a password, a tool or a higher limit may do better than the last try.

ALTER TABLE sources ADD passwords bytea;  -- encrypted

-- What a try that failed, left something out or used OCR had to work with. Empty if nothing could improve on it.
ALTER TABLE renditions ADD means text NOT NULL DEFAULT '', DROP CONSTRAINT renditions_revision_id_parser_key,
    ADD UNIQUE (revision_id, parser, means);
CREATE INDEX ON renditions (revision_id) WHERE means <> '';

-- The one that counts for each revision and parser: a final one, or else the last that gave any text, or else the last.
CREATE VIEW best_renditions AS SELECT * FROM renditions n
WHERE means = '' OR NOT EXISTS (
    SELECT FROM renditions WHERE revision_id = n.revision_id AND parser = n.parser
        AND (means = '', error IS NULL, id) > (false, n.error IS NULL, n.id));
