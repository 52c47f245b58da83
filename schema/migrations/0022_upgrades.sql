-- An upgrade lets no review lapse, and pays for no model call.

-- A revision that a newer parser reads differently, and that stays on its earlier text until an admin has it read again.
CREATE TABLE kept_texts (
    revision_id bigint PRIMARY KEY,
    rendition_id bigint NOT NULL REFERENCES renditions ON DELETE CASCADE
);

-- The version of the rules by which its passages were cut and indexed.
ALTER TABLE units ADD passage_version integer NOT NULL DEFAULT 0;
CREATE INDEX ON units (passage_version);
