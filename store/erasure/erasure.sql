-- versions --
SELECT r.item_id, r.id AS revision_id, c.about, c.blob FROM revisions r JOIN revision_contents c ON c.revision_id = r.id

-- readable --
SELECT id FROM items WHERE id = ANY(%(items)s::bigint[]) AND live AND audience_id IN ({access.audiences}) ORDER BY id

-- open_copies --
-- Deleted ones too, which still hold the content.
SELECT public_id FROM items WHERE public_id = ANY(%(ids)s::text[]) AND audience_id IN ({access.audiences})

-- described --
SELECT i.id AS item, i.public_id AS id, i.kind, NOT i.live AS deleted, latest.about, latest.revisions,
    ARRAY(
        SELECT DISTINCT line FROM revisions r JOIN renditions n ON n.revision_id = r.id, string_to_table(n.text, E'\n') AS line
        WHERE r.item_id = i.id AND line ~* %(pattern)s::text AND (%(past)s OR r.id = i.head_id)) AS excerpts
FROM items i, LATERAL (
    SELECT about, count(*) OVER () AS revisions FROM ({erasure.versions}) v WHERE item_id = i.id
    ORDER BY revision_id DESC LIMIT 1) latest
WHERE i.id = ANY(%(items)s::bigint[]) ORDER BY i.id

-- expired --
-- Messages by when they were said, and files by when they were deleted. The longest period of any source holds.
SELECT i.id FROM items i JOIN revisions r ON r.id = i.head_id
JOIN sightings g ON g.item_id = i.id JOIN sources s ON s.id = g.source_id
WHERE i.key <> '' AND NOT i.pending AND (i.kind = 'message' OR NOT i.live) 
    AND (i.kind = 'message' OR i.public_id NOT IN ({current_revisions.withheld}))
    AND EXISTS (SELECT FROM sources WHERE retention_days IS NOT NULL)
GROUP BY i.id, r.id
HAVING bool_and(s.retention_days IS NOT NULL OR s.removed_at IS NOT NULL)
    AND make_interval(days => max(s.retention_days)) < now() - CASE
    WHEN i.kind = 'message' THEN to_timestamp(split_part(i.key, ':', 4)::float8) ELSE r.observed_at END

-- set_retention --
UPDATE sources SET retention_days = %(days)s WHERE id = %(source)s

-- revisions --
SELECT revision_id FROM ({erasure.versions}) v WHERE item_id = ANY(%(items)s::bigint[]) ORDER BY 1

-- begin --
WITH erasure AS (
    INSERT INTO erasures (kind, audit_id, items) VALUES (%(kind)s, %(audit)s, %(items)s) RETURNING id
), marked AS (INSERT INTO erased_revisions SELECT unnest(%(revisions)s::bigint[]), id FROM erasure)
TABLE erasure

-- mark_limited --
UPDATE erasures SET limited = true WHERE id = %(id)s

-- bar --
-- Retention does not bar a deleted file's name, under which a new file may come.
WITH released AS (DELETE FROM holdings WHERE item_id = ANY(%(items)s::bigint[])),
    unskipped AS (
        DELETE FROM skips s USING items i WHERE i.id = ANY(%(items)s::bigint[])
            AND i.key IN (s.key, CASE WHEN i.kind = 'message' THEN regexp_replace(s.key, ':[^:]*$', '') END)),
    unqueued AS (
        DELETE FROM inbox WHERE EXISTS (
            SELECT FROM items WHERE id = ANY(%(items)s::bigint[]) AND kind = 'message'
                AND strpos(payload, '"ts": "' || split_part(key, ':', 4) || '"') > 0))
INSERT INTO barred SELECT public_id FROM items
WHERE id = ANY(%(items)s::bigint[]) AND (%(kind)s <> 'retention' OR starts_with(key, 'slack:'))
ON CONFLICT DO NOTHING

-- drop_derived --
WITH contents AS (SELECT unnest(%(revisions)s::bigint[]) AS revision_id),
    texts AS (SELECT array_agg(id) AS ids FROM renditions WHERE revision_id IN (TABLE contents)),
    replies AS (
        DELETE FROM replies WHERE digest IN (SELECT digest FROM reply_revisions WHERE revision_id IN (TABLE contents))
        RETURNING 1),
    turns AS (
        DELETE FROM turns WHERE renditions && (TABLE texts) OR record->>'question' ~* %(pattern)s::text OR EXISTS (
            SELECT FROM jsonb_path_query(record, '$.history[*][*]') AS said WHERE said #>> '{}' ~* %(pattern)s::text)
        RETURNING 1),
    gaps AS (DELETE FROM gaps WHERE question ~* %(pattern)s::text RETURNING 1),
    corrections AS (
        DELETE FROM corrections WHERE renditions && (TABLE texts) OR proposer = ANY(%(writer)s::text[])
            OR 'correction:' || public_id IN (SELECT about->>'key' FROM revision_contents WHERE revision_id IN (TABLE contents))
            OR concat_ws(' | ', record->>'question', record->>'text', note) ~* %(pattern)s::text
        RETURNING 1),
    saved AS (
        DELETE FROM saved_answers WHERE renditions && (TABLE texts) OR saver = ANY(%(writer)s::text[])
            OR concat_ws(' | ', record->>'question', record->>'title') ~* %(pattern)s::text
        RETURNING 1)
SELECT (SELECT count(*) FROM replies) AS "model replies", (SELECT count(*) FROM saved) AS "saved answers",
    (SELECT count(*) FROM turns) + (SELECT count(*) FROM gaps) AS "questions", (SELECT count(*) FROM corrections) AS "corrections"

-- lock_contents --
-- Whoever stores something made from them holds `erasure.intact`, and so comes wholly before or after this.
SELECT FROM revision_contents WHERE revision_id = ANY(%(revisions)s::bigint[]) ORDER BY revision_id FOR UPDATE

-- drop_contents --
WITH texts AS (DELETE FROM renditions WHERE revision_id = ANY(%(revisions)s::bigint[])),
    names AS (UPDATE items SET key = '', origin = '', scope = '', failure = NULL WHERE id = ANY(%(items)s::bigint[]))
DELETE FROM revision_contents WHERE revision_id = ANY(%(revisions)s::bigint[]) RETURNING blob

-- drop_blobs --
WITH gone AS (
    DELETE FROM blobs b WHERE digest = ANY(%(digests)s::bytea[])
        AND NOT EXISTS (SELECT FROM revision_contents WHERE blob = b.digest)
    RETURNING digest, content IS NULL AS is_file
), noted AS (INSERT INTO condemned SELECT digest FROM gone WHERE is_file ON CONFLICT DO NOTHING)
SELECT count(*) FROM gone

-- record --
UPDATE erasures SET removed = %(removed)s, copies = ARRAY(
    SELECT DISTINCT i.public_id FROM ({erasure.versions}) v JOIN items i ON i.id = v.item_id
    WHERE v.blob = ANY(%(digests)s::bytea[]) ORDER BY 1)
WHERE id = %(id)s

-- unfinished --
SELECT id FROM erasures WHERE finished_at IS NULL ORDER BY id

-- finish --
UPDATE erasures SET finished_at = now() WHERE id = %(id)s

-- receipts --
SELECT e.id, e.kind, a.at, c.about->>'actor' AS actor, c.about->>'reason' AS reason, encode(a.hash, 'hex') AS audit_hash,
    e.finished_at, e.removed, e.repos, e.copies, NOT e.limited AS complete
FROM erasures e JOIN audit a ON a.id = e.audit_id JOIN audit_contents c USING (audit_id)
WHERE %(id)s::bigint IS NULL OR e.id = %(id)s ORDER BY e.id DESC LIMIT 200

-- vouchers --
SELECT id, c.about->>'revisions' AS stated,
    ARRAY(SELECT revision_id FROM erased_revisions WHERE erasure_id = named.id ORDER BY 1) AS revisions
FROM (SELECT id FROM erasures UNION SELECT erasure_id FROM erased_revisions) AS named
LEFT JOIN erasures e USING (id) LEFT JOIN audit_contents c USING (audit_id)

-- remnants --
SELECT revision_id FROM erased_revisions JOIN revision_contents USING (revision_id)
UNION
SELECT revision_id FROM erased_revisions JOIN renditions USING (revision_id)
