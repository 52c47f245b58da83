-- What lies outside the database: originals, repos and their remotes.

CREATE TABLE installation (id uuid NOT NULL);
INSERT INTO installation VALUES (gen_random_uuid());

CREATE INDEX ON blobs (digest) WHERE content IS NULL;

-- Erased originals whose files are yet to be deleted.
CREATE TABLE condemned (digest bytea PRIMARY KEY);

-- How often erasure has rewritten its repo. A copy of the repo that has missed a time must lose its history.
ALTER TABLE teams ADD rewritten bigint NOT NULL DEFAULT 0;

CREATE TABLE remotes (
    team_id bigint PRIMARY KEY REFERENCES teams,
    url text NOT NULL,
    secret bytea,  -- encrypted
    pushed text NOT NULL,  -- the commit that a push may replace; empty for none
    rewritten bigint NOT NULL DEFAULT 0,  -- the team's, as of that commit
    pushed_at timestamptz,
    tried_at timestamptz,
    error text
);
