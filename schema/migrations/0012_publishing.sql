-- Finding the pages that a change reaches, without looking at the others.

CREATE INDEX ON pages USING gin (keys) WITH (fastupdate = off);
CREATE INDEX ON pages USING gin (consulted) WITH (fastupdate = off);
CREATE INDEX ON pages (team_id) WHERE prose_size > 0 OR type = 'answer';
CREATE INDEX ON pages (team_id) WHERE article;
CREATE INDEX ON subjects ((record->>'redirect')) WHERE record ? 'redirect';
-- Most phrases are never written as a name, and so can have no page.
CREATE INDEX ON mentions (key) WHERE named;

-- For an opening that many statements share, a hash of all that pages can show of them.
CREATE TABLE echoes (
    team_id bigint NOT NULL REFERENCES teams,
    key bytea NOT NULL,  -- hashed too
    digest bytea NOT NULL,
    PRIMARY KEY (team_id, key)
);
