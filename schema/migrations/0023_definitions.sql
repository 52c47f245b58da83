-- The acronyms, former names and glossary terms that sources define.

CREATE TABLE definitions (
    passage_id bigint NOT NULL REFERENCES passages ON DELETE CASCADE,
    unit_id bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    other_key text COLLATE "C",  -- null for a term, whose meaning is not a name
    -- Where its text is, to compare with `cuts`.
    rendition_id bigint NOT NULL,
    span int4range NOT NULL,
    said date,  -- in chat, whose threads span days
    record jsonb NOT NULL
);
CREATE INDEX ON definitions (passage_id);
CREATE INDEX ON definitions (key, other_key);
CREATE INDEX ON definitions (other_key, key);
