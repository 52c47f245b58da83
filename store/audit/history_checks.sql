-- revision_chain --
SELECT r.id, r.observed_at AS at, r.seal, r.hash, ARRAY[r.item_id, r.number] AS facts, c.salt, c.blob, c.about,
    EXISTS (SELECT FROM erased_revisions WHERE revision_id = r.id) AS erased
FROM revisions r LEFT JOIN revision_contents c ON c.revision_id = r.id ORDER BY r.id

-- audit_chain --
SELECT a.id, a.at, a.seal, a.hash, ARRAY[a.action] AS facts, c.salt, ''::bytea AS blob, c.about
FROM audit a LEFT JOIN audit_contents c ON c.audit_id = a.id ORDER BY a.id

-- misnamed --
-- The chain holds only an item's serial number. The revision's sealed content holds the item's key.
SELECT r.id FROM revisions r JOIN items i ON i.id = r.item_id JOIN revision_contents c ON c.revision_id = r.id
WHERE c.about->>'key' <> i.key OR i.public_id <> left(encode(sha256(convert_to(i.key, 'UTF8')), 'hex'), 32)

-- blob_digests --
SELECT digest FROM blobs UNION SELECT blob FROM revision_contents

-- quotes --
WITH quotes AS (
    SELECT unit_id, record->'evidence' AS evidence FROM claims
    UNION ALL
    SELECT unit_id, jsonb_array_elements(record->'support') FROM claims
    UNION ALL
    SELECT unit_id, jsonb_array_elements(record->'pieces') FROM passages
    UNION ALL
    SELECT NULL, jsonb_array_elements(record->'citations') FROM saved_answers
), grouped AS (
    SELECT (evidence->'rendition')::bigint AS id, min(evidence->'source'->>'path') AS path,
        jsonb_agg(jsonb_build_array(evidence->'start', evidence->'quote')) AS quotes,
        bool_or(u.id IS NOT NULL AND u.until IS NULL) AS published
    FROM quotes LEFT JOIN units u ON u.id = unit_id
    WHERE evidence->>'picture' IS NULL  -- a description is no part of the text
    GROUP BY 1
)
SELECT g.path, g.quotes, n.text,
    (SELECT max(parser) FROM renditions WHERE revision_id = n.revision_id AND n.id IN (id, same_as)) AS parser, c.blob,
    c.about->>'media_type' AS media_type, i.live, g.published,
    n.means = '' AND NOT n.outline ? 'made_with' AS repeatable
FROM grouped g
LEFT JOIN renditions n ON n.id = g.id
LEFT JOIN revision_contents c USING (revision_id)
LEFT JOIN items i ON i.head_id = n.revision_id

-- erasures --
SELECT id AS erasure, c.about->>'revisions' AS stated,
    ARRAY(SELECT revision_id FROM erased_revisions WHERE erasure_id = named.id ORDER BY 1) AS revisions
FROM (SELECT id FROM erasures UNION SELECT erasure_id FROM erased_revisions) AS named
LEFT JOIN erasures e USING (id) LEFT JOIN audit_contents c USING (audit_id)

-- erased_with_content --
SELECT revision_id FROM erased_revisions JOIN revision_contents USING (revision_id)
UNION
SELECT revision_id FROM erased_revisions JOIN renditions USING (revision_id)

-- audit_texts --
SELECT t.audit_id AS id, t.salt, t.text, c.about->>'seal' AS seal
FROM audit_texts t LEFT JOIN audit_contents c USING (audit_id) ORDER BY 1

-- missing_heads --
-- A chain with its end cut off is still a chain, but items point past it.
SELECT head_id FROM items i WHERE head_id IS NOT NULL AND NOT EXISTS (SELECT FROM revisions WHERE id = i.head_id)

-- reviews --
-- Each review with its audit entry. A review may be missing only if its revision was erased.
SELECT coalesce(r.id, a.audit_id) AS entry, a.about->>'review' AS sealed, r.*,
    r.id IN (
        SELECT unnest(numbers(about->'entries')) FROM audit_contents JOIN audit ON id = audit_id WHERE action = 'review.erase'
    ) AS emptied
FROM reviews r FULL JOIN (
    SELECT c.* FROM audit_contents c JOIN audit ON id = audit_id WHERE starts_with(action, 'review.') AND about ? 'review'
) a ON a.audit_id = r.id
WHERE r.id IS NOT NULL OR NOT EXISTS (SELECT FROM erased_revisions WHERE revision_id = ANY(numbers(a.about->'shown')))
