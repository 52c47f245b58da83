-- What each version of a file in a team's repo was made from, so that it can leave the history with its sources.

ALTER TABLE pages
    ADD revisions bigint[] NOT NULL DEFAULT '{}',
    ADD summary_revisions bigint[] NOT NULL DEFAULT '{}';  -- those behind its line in the index

-- A compiled version stays in a repo only while it has a row here.
CREATE TABLE file_versions (
    team_id bigint NOT NULL REFERENCES teams,
    path text COLLATE "C" NOT NULL,
    blob text COLLATE "C" NOT NULL,  -- git's hash
    revisions bigint[] NOT NULL,
    answers text[] NOT NULL,  -- the saved answers that it names, by the start of their ids
    withdrawn boolean NOT NULL DEFAULT false,  -- until the rewrite that removes it has ended
    PRIMARY KEY (team_id, path, blob)
);
CREATE INDEX ON file_versions (team_id) WHERE withdrawn;
ALTER TABLE file_versions ALTER revisions SET STATISTICS 0;

-- Each revision that any of those names.
CREATE TABLE repo_inputs (
    team_id bigint NOT NULL REFERENCES teams,
    revision_id bigint NOT NULL REFERENCES revisions,
    item_id bigint NOT NULL REFERENCES items,
    reparsed boolean NOT NULL DEFAULT false,  -- the text that was committed may hold what is now redacted
    deferred boolean NOT NULL DEFAULT false,  -- a legal hold keeps it in the history
    PRIMARY KEY (team_id, revision_id)
);
CREATE INDEX ON repo_inputs (item_id);
CREATE INDEX ON repo_inputs (team_id) WHERE deferred;

-- The items that have changed since a team's history was last checked. Null asks for all, deleted ones included.
CREATE TABLE history_checks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    team_id bigint NOT NULL,
    item_id bigint
);

-- Another team's repo holds an item if it was moved from there, or if an answer that drew on it was saved there.
CREATE FUNCTION note_history_check() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO history_checks (team_id, item_id)
    SELECT OLD.team_id, OLD.id UNION SELECT team_id, item_id FROM repo_inputs WHERE item_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER check_history AFTER UPDATE OF head_id, live, team_id, audience_id ON items
    FOR EACH ROW WHEN (OLD.team_id IS NOT NULL) EXECUTE FUNCTION note_history_check();

ALTER TABLE teams
    ADD history_state text NOT NULL DEFAULT '',  -- `versions.state` as of the last check
    ADD unrecorded boolean NOT NULL DEFAULT false;  -- it has commits from before this table; `exposures` serves only those
UPDATE teams SET unrecorded = true WHERE committed IS NOT NULL OR id IN (SELECT team_id FROM exposures);

ALTER TABLE erasures DROP anchors;

-- Pages are rendered again, with their revisions and without the server's paths. That calls no model.
INSERT INTO stale_keys SELECT team_id, array_agg(key) FROM pages GROUP BY team_id;
