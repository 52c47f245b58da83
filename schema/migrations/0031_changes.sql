-- What the list of changes and the weekly digest need to remember.

-- The last revision that was stored when a source's first sync ended. Its files up to there are no news.
CREATE TABLE first_imports (
    source_id bigint PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    last_revision bigint NOT NULL
);
-- For a source that is already there, whatever came on its first day.
INSERT INTO first_imports
SELECT id, coalesce(
    (SELECT max(id) FROM revisions WHERE observed_at < first_seen::date + 1), (SELECT max(id) FROM revisions), 0)
FROM (
    SELECT s.id, min(r.observed_at) AS first_seen
    FROM sources s LEFT JOIN sightings g ON g.source_id = s.id LEFT JOIN revisions r ON r.item_id = g.item_id AND r.number = 1
    GROUP BY s.id) seen;

CREATE INDEX ON units (since);
CREATE INDEX ON sightings (item_id);

-- The Monday of the week that each team's stored digest is about, also if that week had no news.
CREATE TABLE digest_weeks (
    team_id bigint PRIMARY KEY REFERENCES teams ON DELETE CASCADE,
    week date NOT NULL
);

-- The Slack accounts that asked for the digest, each with the Monday of the last week that is dealt with.
CREATE TABLE digest_subscriptions (
    principal text PRIMARY KEY,
    week date NOT NULL
);

-- For log.md: the pages whose text changed with each ingest. A row goes with its page.
CREATE TABLE touched_pages (
    team_id bigint NOT NULL REFERENCES teams ON DELETE CASCADE,
    ingest text COLLATE "C" NOT NULL,  -- a file's revision, or a channel's ACL with a day
    slug text COLLATE "C" NOT NULL,
    weight integer NOT NULL,
    PRIMARY KEY (team_id, ingest, slug)
);
CREATE INDEX ON touched_pages (team_id, slug);
