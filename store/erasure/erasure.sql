-- versions --
SELECT r.item_id, r.id AS revision_id, c.about, c.blob FROM revisions r JOIN revision_contents c ON c.revision_id = r.id

-- revisions --
SELECT revision_id FROM ({erasure.versions}) v WHERE item_id = ANY(%(items)s::bigint[]) ORDER BY 1

-- begin --
WITH erasure AS (
    INSERT INTO erasures (kind, audit_id, items) VALUES (%(kind)s, %(audit)s, %(items)s) RETURNING id
), marked AS (INSERT INTO erased_revisions SELECT unnest(%(revisions)s::bigint[]), id FROM erasure)
TABLE erasure

-- mark_limited --
UPDATE erasures SET limited = true WHERE id = %(id)s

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
    purposes AS (
        UPDATE audience_statements SET purpose = '', erased_purpose = sha256(convert_to(purpose, 'UTF8'))
        WHERE purpose <> '' AND (purpose ~* %(pattern)s::text
            OR 'Channel purpose: ' || purpose IN (SELECT text FROM renditions WHERE revision_id IN (TABLE contents)))
        RETURNING audience_id),
    -- Git knows a channel's purpose only through its messages, so all versions that draw on those must go.
    withdrawn AS (
        INSERT INTO reparsed_items SELECT id FROM items WHERE audience_id IN (TABLE purposes)
            AND EXISTS (SELECT FROM repo_inputs WHERE item_id = items.id) ON CONFLICT DO NOTHING),
    gaps AS (DELETE FROM gaps WHERE question ~* %(pattern)s::text RETURNING 1),
    corrections AS (
        DELETE FROM corrections WHERE renditions && (TABLE texts) OR proposer = ANY(%(author_ids)s::text[])
            OR ARRAY(SELECT jsonb_path_query(record, '$.citations[*].picture.file ? (@ != null)')::bigint) && (TABLE texts)
            OR 'correction:' || public_id IN (SELECT about->>'key' FROM revision_contents WHERE revision_id IN (TABLE contents))
            OR concat_ws(' | ', record->>'question', record->>'text', note) ~* %(pattern)s::text
        RETURNING 1),
    saved AS (
        DELETE FROM saved_answers WHERE renditions && (TABLE texts) OR saver = ANY(%(author_ids)s::text[])
            OR concat_ws(' | ', record->>'question', record->>'title') ~* %(pattern)s::text
        RETURNING 1)
SELECT (SELECT count(*) FROM replies) AS "model replies", (SELECT count(*) FROM saved) AS "saved answers",
    (SELECT count(*) FROM turns) + (SELECT count(*) FROM gaps) AS "questions", (SELECT count(*) FROM corrections) AS "corrections"

-- lock_contents --
-- Code that stores anything derived from them first runs `audit_texts.intact`, and so comes wholly before or after this.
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

-- unfinished --
SELECT id FROM erasures WHERE finished_at IS NULL ORDER BY id

-- finish --
UPDATE erasures SET finished_at = now() WHERE id = %(id)s

-- receipts --
SELECT e.id, e.kind, a.at, c.about->>'actor' AS actor, c.about->>'reason' AS reason, encode(a.hash, 'hex') AS audit_hash,
    e.finished_at, e.removed, e.repos, e.copies, NOT e.limited AS complete
FROM erasures e JOIN audit a ON a.id = e.audit_id JOIN audit_contents c USING (audit_id)
WHERE %(id)s::bigint IS NULL OR e.id = %(id)s ORDER BY e.id DESC LIMIT 200

-- readable_copies --
-- Deleted items count too, since they still hold the content.
SELECT public_id FROM items WHERE public_id = ANY(%(ids)s::text[]) AND audience_id IN ({access.audiences})

-- block --
-- Retention does not block a deleted file's name, since a new file may be given that name.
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

-- record_counts --
UPDATE erasures SET removed = %(removed)s, copies = ARRAY(
    SELECT DISTINCT i.public_id FROM ({erasure.versions}) v JOIN items i ON i.id = v.item_id
    WHERE v.blob = ANY(%(digests)s::bytea[]) ORDER BY 1)
WHERE id = %(id)s

-- add_rewrite --
UPDATE erasures SET repos = repos || %(rewrite)s
WHERE finished_at IS NULL AND (items && %(items)s::bigint[] OR (%(answers)s AND (removed->'saved answers')::integer > 0))
