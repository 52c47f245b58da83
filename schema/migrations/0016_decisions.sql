-- More of what people's decisions imply, and whether an erasure could search everything.

-- The keys that only rejected, superseded or draft text gives: the documents that it links to, and other names.
ALTER TABLE subjects ADD withheld text[] NOT NULL DEFAULT '{}';
ALTER TABLE entities ADD withheld text[] NOT NULL DEFAULT '{}';

UPDATE units SET unscreened = true
WHERE id IN (SELECT unit_id FROM cuts UNION SELECT unit_id FROM claims WHERE review_id IS NOT NULL);
INSERT INTO stale_keys SELECT team_id, keys FROM units WHERE unscreened;

-- Whether its search by author or words covered only what the person who ordered it could read.
ALTER TABLE erasures ADD limited boolean NOT NULL DEFAULT false;
