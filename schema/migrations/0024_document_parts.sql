-- A long document in parts of one page each, so that showing one part loads no other. A short document has no rows.
CREATE TABLE document_parts (
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    number integer NOT NULL,  -- from 1
    start integer NOT NULL,  -- in the parsed text
    anchors text[] NOT NULL,  -- the keys by which links reach its headings
    blocks bytea NOT NULL,  -- compressed JSON
    PRIMARY KEY (unit_id, number)
);
