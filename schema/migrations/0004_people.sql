-- What people say back: corrections, ratings, and questions that found no answer.

-- Shown only to those who can read every one of `items`, which are all that the answer was made from.
CREATE TABLE corrections (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id text NOT NULL UNIQUE,
    team_id bigint NOT NULL REFERENCES teams,
    proposer text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    recipients text[] NOT NULL DEFAULT '{}',
    items bigint[] NOT NULL,
    renditions bigint[] NOT NULL,
    record jsonb NOT NULL,
    state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'accepted', 'rejected')),
    decider text,
    decided_at timestamptz,
    note text NOT NULL DEFAULT ''
);

-- News of a correction that waits to be sent. Its words are made when it is, under the recipient's rights.
CREATE TABLE outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    correction_id bigint NOT NULL REFERENCES corrections ON DELETE CASCADE,
    recipient text NOT NULL,
    at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE ratings (
    turn text PRIMARY KEY,
    day date NOT NULL DEFAULT current_date,
    helpful boolean NOT NULL
);

-- With no name, and no time of day or order that would give one away.
CREATE TABLE gaps (
    digest bytea PRIMARY KEY,
    question text NOT NULL,
    day date NOT NULL,
    count integer NOT NULL
);
