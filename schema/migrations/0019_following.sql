-- What must outlast a channel's new id, an edit that cannot be downloaded, and events that come out of order.

-- Finds a message, or its files, under the other ids that its channel has had.
CREATE INDEX ON items (split_part(key, ':', 4) COLLATE "C") WHERE starts_with(key, 'slack:');

-- While a revision is known to be outdated and its successor is not stored: who could read it until then.
ALTER TABLE past_readers ADD outdated_for text[];

-- Private channels that Slack has just stopped showing to the bot, in case an event says that they were archived.
CREATE TABLE lost_channels (
    source_id bigint NOT NULL REFERENCES sources,
    audience_id bigint NOT NULL REFERENCES audiences,
    label text NOT NULL,
    principals text[] NOT NULL,
    lost_at timestamptz NOT NULL,
    PRIMARY KEY (source_id, audience_id)
);

CREATE TABLE lost_holdings (
    source_id bigint NOT NULL,
    audience_id bigint NOT NULL,
    item_id bigint NOT NULL,
    revision_id bigint NOT NULL,
    stamp text,
    edited float8 NOT NULL,
    scope text NOT NULL,
    places text[] NOT NULL,
    FOREIGN KEY (source_id, audience_id) REFERENCES lost_channels ON DELETE CASCADE
);
