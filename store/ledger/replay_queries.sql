-- items --
-- After a file has expired, a new file may have been stored under the same name.
SELECT id FROM items i WHERE public_id = ANY(%(ids)s::text[]) AND (%(before)s::timestamptz IS NULL OR NOT EXISTS (
    SELECT FROM revisions WHERE item_id = i.id AND observed_at > %(before)s::timestamptz))

-- hide_contents --
INSERT INTO hidden_contents SELECT decode(unnest(%(hashes)s::text[]), 'hex'), %(item)s ON CONFLICT DO NOTHING

-- is_hashed --
encode(sha256((SELECT salt FROM installation) || plain), 'hex') = ANY(%(hashes)s::text[])

-- tokens --
SELECT id FROM (SELECT id, digest AS plain FROM tokens WHERE revoked_at IS NULL) t WHERE {replay_queries.is_hashed}

-- disable --
INSERT INTO disabled_addresses SELECT decode(unnest(%(hashes)s::text[]), 'hex') ON CONFLICT DO NOTHING

-- enable --
DELETE FROM disabled_addresses WHERE encode(digest, 'hex') = ANY(%(hashes)s::text[])

-- addresses --
SELECT address FROM (SELECT address, convert_to(address, 'UTF8') AS plain FROM emails) e WHERE {replay_queries.is_hashed}

-- typed_texts --
SELECT text FROM audit_texts
UNION ALL SELECT question FROM gaps
UNION ALL SELECT note FROM corrections
UNION ALL SELECT said #>> '{}' FROM (
    SELECT record FROM turns UNION ALL SELECT record FROM corrections UNION ALL SELECT record FROM saved_answers
    UNION ALL SELECT words FROM reviews UNION ALL SELECT to_jsonb(reply::text) FROM replies WHERE step IN ('answer', 'collect')
) AS records, jsonb_path_query(record, 'strict $.** ? (@.type() == "string")') AS said

-- item_texts --
SELECT concat_ws(' | ', n.text, n.outline->>'title', {descriptions.of_revision},
    v.about->>'author', v.about->>'path', translate(v.about->>'path', '_-', '  '))
FROM ({erasure.versions}) v LEFT JOIN renditions n USING (revision_id)
WHERE %(items)s::bigint[] IS NULL OR v.item_id = ANY(%(items)s::bigint[])

-- people --
SELECT address FROM emails
UNION SELECT unnest(seen_emails || principal || name) FROM accounts
UNION SELECT about->>'author' FROM revision_contents WHERE about->>'author' IS NOT NULL

-- actors --
SELECT DISTINCT actor FROM audit_contents, unnest(ARRAY[about->>'actor', about->>'as']) AS actor WHERE actor IS NOT NULL

-- principals --
SELECT 'employees'
UNION SELECT 'email:' || address FROM emails
UNION SELECT unnest(ARRAY[principal, 'email:' || address]) FROM accounts, unnest(seen_emails) AS address
UNION SELECT unnest(members || principal) FROM groups
UNION SELECT unnest(members || ('team:' || name)) FROM teams
UNION SELECT principal FROM grants

-- source_names --
SELECT name, location, ledger_id FROM sources ORDER BY id

-- source --
SELECT id FROM sources WHERE ledger_id = %(ledger_id)s

-- set_ledger_id --
UPDATE sources SET ledger_id = %(ledger_id)s WHERE location = %(location)s AND removed_at IS NULL

-- files_to_hold_back --
SELECT i.id, i.public_id FROM items i JOIN revisions r ON r.id = i.head_id JOIN revision_contents c ON c.revision_id = r.id
WHERE i.kind = 'file' AND {held_back.place} = %(location)s
    AND (r.observed_at > %(at)s OR (SELECT {replay_queries.is_hashed} FROM (SELECT c.blob AS plain) content))

-- hold_back_on_arrival --
INSERT INTO held_back_marks SELECT %(location)s, unnest(%(hashes)s::text[]), %(source)s, true

-- files_within --
SELECT id, public_id FROM items WHERE live AND (location = %(location)s OR starts_with(location, %(location)s || '/'))

-- locations --
SELECT i.location FROM items i JOIN holdings h ON h.item_id = i.id WHERE h.source_id = %(source)s AND i.location <> ''

-- drop_upload --
DELETE FROM holdings WHERE source_id = %(source)s AND item_id = (SELECT id FROM items WHERE public_id = %(item)s)
RETURNING item_id

-- set_upload_acl --
UPDATE holdings SET audience_id = (SELECT id FROM audiences WHERE key = %(audience)s)
WHERE source_id = %(source)s AND item_id = (SELECT id FROM items WHERE public_id = %(item)s) RETURNING item_id

-- claims --
SELECT c.id, c.record, {claim_queue.standing} IN ('rejected', 'superseded') AS withheld FROM claims c JOIN units u ON u.id = c.unit_id
WHERE u.id IN ({effects.units_of}) AND c.record #>> '{evidence,source,item}' = ANY(%(items)s::text[])
ORDER BY u.until DESC NULLS FIRST, c.position

-- audit_entries_with_text --
SELECT a.id FROM audit a JOIN audit_texts t ON t.audit_id = a.id WHERE encode(a.hash, 'hex') = ANY(%(hashes)s::text[])
