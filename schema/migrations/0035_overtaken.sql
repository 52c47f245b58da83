-- Documents that chat has overtaken: suggested wordings, the bot's messages to owners, and what the owners decide.

CREATE INDEX ON links (other_unit, other_position) WHERE relation IN ('corrects', 'amends');
CREATE INDEX ON links (one_unit, one_position) WHERE relation IN ('corrected', 'amended');

-- One row for each passage and chat claim that the model's step has looked at. It goes with either source.
CREATE TABLE suggested_wordings (
    document_unit bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    passage integer NOT NULL,  -- the position of its claim
    chat_unit bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    statement integer NOT NULL,  -- likewise
    wording text,  -- null if none was asked for, or none passed its check
    failed boolean NOT NULL,  -- the model's reply was unusable, so it is asked again
    notify_at timestamptz,  -- when the bot next looks for an owner to tell. Null: never
    PRIMARY KEY (document_unit, passage, chat_unit, statement)
);
CREATE INDEX ON suggested_wordings (chat_unit);
CREATE INDEX ON suggested_wordings (notify_at) WHERE notify_at IS NOT NULL;

-- One row for each direct message. It names items, which outlast units, and holds none of their text.
CREATE TABLE owner_notices (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    document_id bigint NOT NULL REFERENCES items,
    messages bigint[] NOT NULL,  -- all that the thread had then, since another reading may cite any of them
    recipient text NOT NULL,
    at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON owner_notices (recipient, at);

-- The latest decision counts. Each is sealed in the audit entry whose id it has. Quotes are kept as salted hashes.
CREATE TABLE change_decisions (
    id bigint PRIMARY KEY REFERENCES audit,
    document_id bigint NOT NULL REFERENCES items,
    message_id bigint NOT NULL REFERENCES items,
    passage text NOT NULL,
    quotes text[] NOT NULL,  -- of the chat claim. The first is from message_id
    verdict text NOT NULL CHECK (verdict IN ('confirm', 'dispute', 'undo')),
    decider text NOT NULL,
    day date NOT NULL,
    salt bytea NOT NULL
);
CREATE INDEX ON change_decisions (document_id);
