-- Where each document and page is filed in its wiki's areas.

CREATE INDEX ON subjects ((coalesce(record->'filing'->>'path', 'folders/') COLLATE "C"), ((record->>'key') COLLATE "C"), unit_id);
CREATE INDEX ON subjects (unit_id) WHERE NOT record ? 'filing';
CREATE INDEX ON entities (key) WHERE record->>'type' = 'person';

ALTER TABLE pages ADD filing jsonb;  -- null for a page that no area lists
ALTER TABLE pages ADD area text COLLATE "C" GENERATED ALWAYS AS (filing->>'path') STORED;
CREATE INDEX ON pages (team_id, area, slug);

ALTER TABLE changed_pages DROP type, ADD area text COLLATE "C", ADD title text;
CREATE OR REPLACE FUNCTION note_pages() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changed_pages SELECT team_id, slug, area, title FROM changed;
    RETURN NULL;
END $$;

INSERT INTO stale_keys SELECT team_id, array_agg(DISTINCT key) FROM pages GROUP BY team_id;
INSERT INTO stale_keys SELECT team_id, keys FROM units WHERE until IS NULL;
