-- Lint's passes, and what was decided on its findings.

-- A page is named by its key and an item that it is about, since its slug changes when it gains a namesake.
CREATE TABLE merges (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    team_id bigint NOT NULL REFERENCES teams,
    key text NOT NULL,
    item text,
    into_key text NOT NULL,
    into_item text
);

-- A page that gets a link to another, for as long as its text names that one.
CREATE TABLE added_links (
    team_id bigint NOT NULL REFERENCES teams,
    key text NOT NULL,
    target text NOT NULL,
    PRIMARY KEY (team_id, key, target)
);

-- What a team's members have asked since its last pass.
CREATE TABLE query_counts (
    team_id bigint NOT NULL,
    action text NOT NULL,
    count bigint NOT NULL,
    PRIMARY KEY (team_id, action)
);

-- Counts only, since log.md shows them for good.
CREATE TABLE lint_passes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    team_id bigint NOT NULL REFERENCES teams,
    at timestamptz NOT NULL DEFAULT now(),
    pages integer NOT NULL,
    faults jsonb NOT NULL,
    fixed integer NOT NULL,
    queries jsonb NOT NULL
);
CREATE INDEX ON lint_passes (team_id, id);
