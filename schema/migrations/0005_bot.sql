-- What the Slack bot remembers. None of it is anyone's words.

-- Each message, command and click that a process has taken on, so that no other delivery of it is answered.
CREATE TABLE bot_requests (
    stamp text NOT NULL,
    place text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (stamp, place)
);
CREATE INDEX ON bot_requests (at);

-- Where each answer was given. `addressee` is the one account that saw it, or null if the whole channel did.
CREATE TABLE bot_answers (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    turn text NOT NULL,
    asker text NOT NULL,
    thread text NOT NULL,
    addressee text,
    at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON bot_answers (thread);
CREATE INDEX ON bot_answers (turn);
CREATE INDEX ON bot_answers (at);

-- The accounts that have been told what is kept.
CREATE TABLE bot_notices (principal text PRIMARY KEY);
