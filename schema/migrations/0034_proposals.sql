-- Questions that many people ask are proposed as pages.

-- A recent question that got an answer. Its words and its asker stay in the audit log, and it goes when its words do.
CREATE TABLE answered_questions (
    audit_id bigint PRIMARY KEY REFERENCES audit_texts ON DELETE CASCADE,
    at timestamptz NOT NULL DEFAULT now(),
    turn text NOT NULL,
    stands_alone boolean NOT NULL,  -- false if a model also saw earlier questions
    renditions bigint[] NOT NULL,  -- all that the answer was made from
    cited jsonb NOT NULL,  -- [rendition, start, end] of each quote
    embedder text,
    vector bytea  -- 16-bit floats, added in the background
);
CREATE INDEX ON answered_questions (at);

-- A proposal that was accepted as the page `answer_id`, or else dismissed. Its words are kept only as salted hashes.
CREATE TABLE proposal_decisions (
    id text PRIMARY KEY,
    team_id bigint NOT NULL REFERENCES teams,
    answer_id text REFERENCES saved_answers ON DELETE CASCADE,
    wording text NOT NULL,
    words text[] NOT NULL,
    terms text[] NOT NULL,
    specifics text[] NOT NULL,
    cited jsonb NOT NULL,
    embedder text NOT NULL,
    vector bytea NOT NULL
);
