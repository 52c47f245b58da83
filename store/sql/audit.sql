-- revisions_named --
SELECT DISTINCT r.id FROM unnest(%(items)s::text[], %(numbers)s::integer[]) AS cited (item, number)
JOIN items i ON i.public_id = cited.item JOIN revisions r ON r.item_id = i.id AND r.number = cited.number ORDER BY 1

-- any_erased --
SELECT EXISTS (SELECT FROM erased_revisions WHERE revision_id = ANY(%(revisions)s::bigint[]))

-- saved_from --
SELECT unnest(renditions) FROM saved_answers WHERE id = %(id)s

-- add_text --
INSERT INTO audit_texts VALUES (%(id)s, %(salt)s, %(text)s, ARRAY(
    SELECT unnest(%(shown)s::bigint[]) UNION SELECT revision_id FROM renditions WHERE id = ANY(%(renditions)s::bigint[])))

-- last_expired --
SELECT max(audit_id) FROM audit_texts t JOIN audit a ON a.id = t.audit_id WHERE a.at < now() - make_interval(days => %(days)s)

-- drop_through --
DELETE FROM audit_texts WHERE audit_id <= %(through)s

-- tainted --
SELECT audit_id FROM audit_texts WHERE revisions && %(revisions)s::bigint[] OR text ~* %(pattern)s::text
UNION {writings.own_texts} AND %(writer)s::text[] <> '{}'
UNION {writings.saved_titles} ORDER BY 1

-- drop_texts --
DELETE FROM audit_texts WHERE audit_id = ANY(%(entries)s::bigint[])

-- texts --
SELECT t.audit_id AS id, t.salt, t.text, c.about->>'seal' AS seal
FROM audit_texts t LEFT JOIN audit_contents c USING (audit_id) ORDER BY 1

-- lost_texts --
WITH notices AS (
    SELECT a.action, c.about FROM audit a JOIN audit_contents c ON c.audit_id = a.id
    WHERE a.action IN ('text.expire', 'text.erase'))
SELECT audit_id FROM audit_contents WHERE about ? 'seal'
    AND audit_id > (SELECT coalesce(max((about->>'through')::bigint), 0) FROM notices)
EXCEPT SELECT audit_id FROM audit_texts
EXCEPT SELECT unnest(numbers(about->'entries')) FROM notices
ORDER BY 1

-- hashes_at --
SELECT (SELECT hash FROM revisions WHERE id = %(revisions)s) AS revisions, (SELECT hash FROM audit WHERE id = %(audit)s) AS audit

-- set_grant --
UPDATE people SET reads_all = %(given)s
WHERE id IN (SELECT person_id FROM emails WHERE address IN ({people.addresses}))
    AND CASE WHEN %(given)s THEN role = 'compliance' ELSE reads_all END

-- grantees --
SELECT e.address FROM emails e JOIN people p ON p.id = e.person_id WHERE p.reads_all AND p.role = 'compliance' ORDER BY 1

-- has_grant --
SELECT EXISTS (SELECT FROM ({audit.grantees}) g WHERE address IN ({people.addresses}))

-- all_principals --
SELECT DISTINCT principal FROM grants

-- item --
SELECT id FROM items WHERE public_id = %(id)s

-- chosen --
-- The items of a filter by item, by source, or by both.
SELECT id FROM items WHERE (%(item)s::bigint IS NULL OR id = %(item)s::bigint)
    AND (%(sources)s::bigint[] IS NULL OR id IN (SELECT item_id FROM sightings WHERE source_id = ANY(%(sources)s::bigint[])))

-- entries --
SELECT a.id, a.at, a.action, encode(a.hash, 'hex') AS hash, c.about, t.text
FROM audit a JOIN audit_contents c ON c.audit_id = a.id LEFT JOIN audit_texts t ON t.audit_id = a.id
WHERE (%(before)s::bigint IS NULL OR a.id < %(before)s::bigint)
    AND (%(action)s::text IS NULL OR a.action = %(action)s::text OR starts_with(a.action, %(action)s::text || '.'))
    AND (%(since)s::date IS NULL OR a.at >= %(since)s::date::timestamp AT TIME ZONE 'UTC')
    AND (%(until)s::date IS NULL OR a.at < (%(until)s::date + 1)::timestamp AT TIME ZONE 'UTC')
    AND (%(people)s::text[] IS NULL OR ARRAY[c.about->>'actor', c.about->>'as', c.about->>'email'] && %(people)s::text[])
    AND ((%(item)s::bigint IS NULL AND %(sources)s::bigint[] IS NULL)
        OR EXISTS (SELECT FROM revisions WHERE id = ANY(numbers(c.about->'shown')) AND item_id IN ({audit.chosen}))
        OR EXISTS (SELECT FROM items WHERE public_id = c.about->>'item' AND id IN ({audit.chosen}))
        OR a.id IN (SELECT audit_id FROM erasures e, unnest(e.items) AS item WHERE item IN ({audit.chosen}))
        OR (%(item)s::bigint IS NULL AND c.about->>'source' = ANY(%(sources)s::bigint[]::text[])))
ORDER BY a.id DESC LIMIT %(limit)s

-- shown --
-- An old revision's name is open only while the item still has it.
SELECT r.id, i.public_id AS item, r.number AS revision, i.kind, c.about->>'path' AS path,
    i.live AND i.audience_id IN ({access.audiences}) AND c.about->>'path' = head.about->>'path' AS readable
FROM revisions r JOIN items i ON i.id = r.item_id LEFT JOIN revision_contents c ON c.revision_id = r.id
LEFT JOIN revision_contents head ON head.revision_id = i.head_id
WHERE r.id = ANY(%(revisions)s::bigint[])

-- fed --
-- For each team, the keys of the pages that the chosen items may feed.
SELECT u.team_id, array_agg(DISTINCT key) AS keys FROM units u, unnest(u.keys) AS key
WHERE u.until IS NULL AND u.id IN (SELECT unit_id FROM unit_items WHERE item_id IN (
    {audit.chosen} UNION SELECT anchor_id FROM items WHERE id IN ({audit.chosen})))
GROUP BY 1 ORDER BY 1

-- public_ids --
SELECT public_id FROM items WHERE id IN ({audit.chosen})

-- saved --
SELECT team_id, record::text FROM saved_answers
WHERE renditions && ARRAY(SELECT rendition_id FROM ({access.items_of}) i WHERE id IN ({audit.chosen})) ORDER BY at
