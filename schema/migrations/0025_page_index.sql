-- The names and summaries by which search finds pages. A row only says where to look: a reader's own catalog decides.

CREATE TABLE page_index (
    team_id bigint NOT NULL,
    key text COLLATE "C" NOT NULL,  -- that leads to the page
    kind text,  -- of a generated page
    -- A row goes with the document, the saved answer or the stored page that it describes.
    unit_id bigint REFERENCES units ON DELETE CASCADE,
    answer_id text REFERENCES saved_answers ON DELETE CASCADE,
    slug text COLLATE "C",
    units bigint[],  -- those that it is named from, unless it describes a document or a saved answer
    names text[] NOT NULL,  -- the title, then the aliases
    summary text NOT NULL,
    name_keys text[] NOT NULL,
    name_terms tsvector NOT NULL,
    terms tsvector NOT NULL,  -- of the names and the summary
    FOREIGN KEY (team_id, slug) REFERENCES pages ON DELETE CASCADE
);
CREATE INDEX ON page_index (unit_id) WHERE unit_id IS NOT NULL;
CREATE INDEX ON page_index (answer_id) WHERE answer_id IS NOT NULL;
CREATE INDEX ON page_index (team_id, slug) WHERE slug IS NOT NULL;
CREATE INDEX ON page_index (team_id, key) WHERE units IS NOT NULL AND slug IS NULL;
CREATE INDEX ON page_index USING gin (units) WITH (fastupdate = off) WHERE units IS NOT NULL AND slug IS NULL;
CREATE INDEX ON page_index USING gin (name_keys) WITH (fastupdate = off);
CREATE INDEX ON page_index USING gin (name_terms) WITH (fastupdate = off);
CREATE INDEX ON page_index USING gin (terms) WITH (fastupdate = off);

INSERT INTO stale_keys SELECT team_id, keys FROM units WHERE until IS NULL;
