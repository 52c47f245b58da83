-- last_audit --
SELECT coalesce(max(id), 0) FROM audit

-- decisions --
-- Entries for reading have `shown`, and are left out. A sign-in link counts if it also set a role.
SELECT a.id, a.at, a.action, a.hash, c.about FROM audit a JOIN audit_contents c ON c.audit_id = a.id
WHERE a.id > (TABLE ledger_progress) AND a.id <= %(through)s AND (NOT c.about ? 'shown' OR c.about ? 'review')
    AND (a.action <> ALL(%(unrecorded)s::text[]) OR c.about->>'role' <> 'unchanged')
ORDER BY a.id

-- advance --
WITH taken AS (
    DELETE FROM erasure_terms t USING erasures e WHERE e.id = t.erasure_id AND e.audit_id <= %(through)s)
UPDATE ledger_progress SET audit_id = %(through)s WHERE audit_id < %(through)s

-- add --
INSERT INTO ledger (id, line, replayed)
SELECT id, line, %(replayed)s FROM unnest(%(ids)s::text[], %(lines)s::text[]) WITH ORDINALITY AS new (id, line, position)
ORDER BY position ON CONFLICT DO NOTHING

-- ids --
SELECT id FROM ledger

-- lines --
SELECT line FROM ledger ORDER BY position

-- take_tokens --
-- Whoever holds a row's lock is revoking it too, and records it afterwards.
UPDATE tokens SET in_ledger = true WHERE id IN (
    SELECT id FROM tokens WHERE revoked_at IS NOT NULL AND NOT in_ledger AND expires_at > now() FOR UPDATE SKIP LOCKED)
RETURNING digest

-- take_contents --
INSERT INTO ledger_contents SELECT digest FROM barred_contents EXCEPT TABLE ledger_contents RETURNING digest

-- take_marks --
DELETE FROM held_back_marks WHERE NOT replayed RETURNING location, content, source

-- note_terms --
INSERT INTO erasure_terms VALUES (%(erasure)s, %(terms)s)

-- erasure --
SELECT ARRAY(SELECT public_id FROM items WHERE id = ANY(e.items) ORDER BY 1) AS items,
    ARRAY(SELECT public_id FROM items JOIN barred USING (public_id) WHERE id = ANY(e.items) ORDER BY 1) AS barred,
    coalesce(t.terms, CASE WHEN e.kind <> 'erasure' THEN '{}'::jsonb END) AS terms
FROM erasures e LEFT JOIN erasure_terms t ON t.erasure_id = e.id WHERE e.audit_id = %(audit)s

-- audit_hashes --
SELECT hash FROM audit WHERE id = ANY(%(ids)s::bigint[]) ORDER BY id

-- content --
SELECT c.blob FROM items i JOIN revisions r ON r.item_id = i.id JOIN revision_contents c ON c.revision_id = r.id
WHERE i.public_id = %(item)s AND r.observed_at <= %(at)s::timestamptz ORDER BY r.id DESC LIMIT 1

-- hold --
SELECT target, placed_at, ledger_subject FROM holds WHERE id = %(id)s

-- public_ids --
SELECT public_id FROM items WHERE id = ANY(%(items)s::bigint[]) ORDER BY 1

-- source --
SELECT ledger_id, location, CASE WHEN kind = 'folder' THEN nullif(cursor, '')::jsonb->>'identity' END AS identity
FROM sources WHERE id = %(source)s

-- sources_called --
SELECT ledger_id, location, CASE WHEN name = %(name)s THEN name ELSE location END AS name
FROM sources WHERE id IN ({erasure_targets.sources_called})

-- author_emails --
SELECT email FROM ({erasure_targets.accounts_called}) a WHERE email <> ''

-- review --
SELECT i.public_id AS item, r.claim, r.record #>> '{evidence,quote}' AS quote
FROM reviews r JOIN items i ON i.id = r.item_id WHERE r.id = %(id)s
