-- What a model writes for whole pages, and changes that are partial, temporary or still to come.

-- An article is shown only after `record` has been checked against what its reader can see now.
CREATE TABLE articles (
    team_id bigint NOT NULL REFERENCES teams,
    slug text COLLATE "C" NOT NULL,
    page_key text COLLATE "C" NOT NULL,
    record jsonb NOT NULL,
    written_on date,
    times integer NOT NULL,  -- that it was written on that day
    basis text,  -- for an area's overview, a hash of the pages that it was last compared with
    PRIMARY KEY (team_id, slug)
);
CREATE INDEX ON articles (team_id, page_key);
CREATE INDEX ON articles (team_id) WHERE basis IS NOT NULL;
CREATE INDEX ON articles (team_id) WHERE record ? 'rejects';

-- The day on which one of its claims begins, ends or is past.
ALTER TABLE pages ADD expires date;
CREATE INDEX ON pages (expires) WHERE expires IS NOT NULL;

ALTER TABLE links DROP CONSTRAINT links_relation_check, ADD CHECK (relation IN (
    'same', 'different', 'conflicts', 'unrelated', 'corrects', 'corrected', 'amends', 'amended', 'excepts', 'excepted', 'adds', 'added',
    'part', 'whole'));

-- These readings stand, as they are linked, until their source changes or an admin accepts a new one.
UPDATE units SET reading = '0.1.0', linked = CASE WHEN linked IS NOT NULL THEN true END WHERE reading IS NOT NULL;

-- An admin's yes to a large backlog for the model. It holds until the backlog is done.
ALTER TABLE pipeline ADD backlog_accepted boolean NOT NULL DEFAULT false;

INSERT INTO stale_keys SELECT team_id, array_agg(DISTINCT key) FROM pages WHERE article GROUP BY team_id;
