-- A new parser changes nothing about a file that it reads as the old one did.

-- An earlier rendition of the same revision with the same text. Units and saved answers stay on that one.
ALTER TABLE renditions ADD same_as bigint;

-- As before, with the new column.
CREATE OR REPLACE VIEW best_renditions AS SELECT * FROM renditions n
WHERE means = '' OR NOT EXISTS (
    SELECT FROM renditions WHERE revision_id = n.revision_id AND parser = n.parser
        AND (means = '', error IS NULL, id) > (false, n.error IS NULL, n.id));

-- The revisions that an earlier parser read, until this one has read them and their units are up to date.
CREATE TABLE reparse_queue (revision_id bigint PRIMARY KEY);

-- Items of which a new parser withheld or changed some text, until the repos' history has dropped the old text.
CREATE TABLE reparsed_items (item_id bigint PRIMARY KEY);

-- A unit's digest no longer holds the parser's version, since it names the renditions.
WITH members AS (
    SELECT unit_id, string_agg(rendition_id::text, ', ' ORDER BY i.ts, i.id) AS renditions
    FROM unit_items m JOIN items i ON i.id = m.item_id GROUP BY unit_id
)
UPDATE units SET digest = sha256(convert_to('[''4'', ' || renditions || ']', 'UTF8'))
FROM members WHERE unit_id = id AND digest IS NOT NULL AND (SELECT version FROM pipeline) = '3.4';
