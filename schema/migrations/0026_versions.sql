-- What each file says about which version it is. Which one is in force depends on the reader, and is not stored.
CREATE TABLE version_marks (
    unit_id bigint PRIMARY KEY REFERENCES units ON DELETE CASCADE,
    keys text[] NOT NULL,  -- files that share one may be versions of one document
    starts date,  -- the day on which it takes effect, until the pages have been written for that day
    record jsonb NOT NULL
);
CREATE INDEX ON version_marks USING gin (keys) WITH (fastupdate = off);
CREATE INDEX ON version_marks (starts) WHERE starts IS NOT NULL;
