-- Disabled people, tokens that depend on single sign-on, restored copies, and the ledger that outlasts a restore.

-- Salted hashes, so that the ledger can bring back an address that a backup has never seen.
CREATE TABLE disabled_addresses (digest bytea PRIMARY KEY);

-- Null unless they have used single sign-on. The tokens that they made themselves work only until then.
ALTER TABLE people ADD sign_in_by timestamptz;
UPDATE people p SET sign_in_by = last.at + interval '7 days' FROM (
    SELECT e.person_id, max(a.at) AS at
    FROM audit a JOIN audit_contents c ON c.audit_id = a.id JOIN emails e ON e.address = c.about->>'email'
    WHERE a.action = 'session.create' GROUP BY 1 HAVING bool_or(c.about->>'actor' = 'sign-in:oidc')
) AS last WHERE last.person_id = p.id;

ALTER TABLE tokens
    ADD self_made boolean NOT NULL DEFAULT false,  -- on the account page, not by an admin in the shell
    ADD in_ledger boolean NOT NULL DEFAULT false;  -- whether the ledger knows that it was revoked
UPDATE tokens SET self_made = true WHERE id IN (
    SELECT (c.about->>'token')::bigint FROM audit a JOIN audit_contents c ON c.audit_id = a.id
    WHERE a.action = 'token.create' AND c.about->>'actor' = c.about->>'email');
CREATE INDEX ON tokens (id) WHERE revoked_at IS NOT NULL AND NOT in_ledger;

-- It has a row from a restore until an admin activates the copy.
CREATE TABLE restored_copy (
    backup_at timestamptz NOT NULL,
    paused_remotes text[] NOT NULL,
    ledger text  -- the path of the last one that was replayed
);

-- The ledger's file is a copy of this table, which holds only ids and salted hashes.
CREATE TABLE ledger (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text NOT NULL UNIQUE,
    line text NOT NULL,
    replayed boolean NOT NULL  -- it came from a file, so its position does not say what that file lacks
);
CREATE TABLE ledger_progress (audit_id bigint NOT NULL);  -- the last audit entry that the ledger has taken in
INSERT INTO ledger_progress VALUES (0);
CREATE TABLE ledger_contents (digest bytea PRIMARY KEY);  -- the rows of barred_contents that it has taken in

-- Salted hashes of the words or the author's names that an erasure was ordered by, until the ledger has them.
CREATE TABLE erasure_terms (
    erasure_id bigint PRIMARY KEY REFERENCES erasures,
    terms jsonb NOT NULL
);

-- Salted hashes of what the ledger says was hidden, since a backup may never have seen the file that had it.
CREATE TABLE hidden_contents (
    digest bytea NOT NULL,
    public_id text NOT NULL REFERENCES hidden ON DELETE CASCADE,
    PRIMARY KEY (digest, public_id)
);

-- For a hold that was replayed from the ledger: what the ledger calls it, and the hashes that later items may match.
ALTER TABLE holds ADD ledger_subject text, ADD hashed_target jsonb;

-- What the ledger calls a source. Unlike its serial number, a restored copy that adds the same source arrives at the same.
ALTER TABLE sources ADD ledger_id text UNIQUE;
CREATE FUNCTION source_ledger_id(location text, turn bigint) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT encode(sha256(salt || convert_to('source ' || turn || ' ' || location, 'UTF8')), 'hex') FROM installation
$$;
UPDATE sources s SET ledger_id = source_ledger_id(location, (SELECT count(*) FROM sources WHERE location = s.location AND id < s.id));
ALTER TABLE sources ALTER ledger_id SET NOT NULL;

-- Salted hashes of the place and the content of files that were held back for where they came from.
CREATE TABLE held_back_marks (
    location text NOT NULL,
    content text NOT NULL,
    source text,  -- the ledger_id of the restricted folder; null for the copy of a hidden file
    replayed boolean NOT NULL  -- true: it waits for its file to arrive. False: it waits for the ledger to take it in
);
