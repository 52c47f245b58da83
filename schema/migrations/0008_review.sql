-- People's decisions on claims, and what the compiler makes of them.

-- The latest decision counts. Each is sealed in the audit entry whose id it has.
CREATE TABLE reviews (
    id bigint PRIMARY KEY REFERENCES audit,
    item_id bigint NOT NULL REFERENCES items,
    claim text NOT NULL,  -- empty for a quote that was no claim
    verdict text NOT NULL CHECK (verdict IN ('approve', 'reject', 'flag', 'reopen', 'reconcile', 'supersede')),
    reviewer text NOT NULL,
    at timestamptz NOT NULL,
    until timestamptz,  -- the end of an approval's term
    successor bigint REFERENCES items,  -- the correction that supersedes it
    record jsonb NOT NULL,
    salt bytea NOT NULL,
    beside bigint[] NOT NULL,  -- the other items that were decided with it, of which its note may tell
    renditions bigint[] NOT NULL,  -- all that the claim's wording was made from
    words jsonb,  -- the note and that wording; null once any of those is erased
    words_seal bytea NOT NULL
);
CREATE INDEX ON reviews (item_id);
CREATE INDEX ON reviews (successor) WHERE successor IS NOT NULL;

CREATE TABLE draft_rules (
    team_id bigint REFERENCES teams,  -- null: every team
    type text,  -- null: every type of page
    UNIQUE NULLS NOT DISTINCT (team_id, type)
);

-- The text that is cut from a unit's passages.
CREATE TABLE cuts (
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    rendition_id bigint NOT NULL,
    span int4range NOT NULL
);
CREATE INDEX ON cuts (unit_id);
CREATE INDEX ON cuts (rendition_id);

-- The quotes that disagree on a page in git, in both orders.
CREATE TABLE disputes (
    team_id bigint NOT NULL,
    slug text COLLATE "C" NOT NULL,
    rendition_id bigint NOT NULL,
    start integer NOT NULL,
    length integer NOT NULL,
    rival bigint NOT NULL,  -- a rendition
    FOREIGN KEY (team_id, slug) REFERENCES pages ON DELETE CASCADE
);
CREATE INDEX ON disputes (team_id, slug);
CREATE INDEX ON disputes (rendition_id, start);

-- How often an item was shown lately: `weight` halves each month after `at`.
CREATE TABLE item_uses (
    item_id bigint PRIMARY KEY,
    weight float8 NOT NULL,
    at timestamptz NOT NULL
);
