-- sources_called --
SELECT id FROM sources WHERE name = %(name)s OR location = %(name)s OR id::text = %(name)s

-- by_source --
SELECT item_id FROM sightings WHERE source_id = %(source)s

-- namesakes --
SELECT DISTINCT coalesce(email, principal) FROM accounts
WHERE lower(name) IN (SELECT lower(unnest(%(names)s::text[]))) AND principal NOT LIKE 'slack:%%' AND principal <> ALL(%(own)s::text[])

-- by_author --
-- A message is matched by its author's id, since names change and repeat. A file has only a name or an address.
SELECT v.item_id, v.revision_id FROM ({erasure.versions}) v JOIN items i ON i.id = v.item_id JOIN blobs b ON b.digest = v.blob
WHERE CASE WHEN i.kind = 'message' AND %(by_account)s
    THEN 'slack:' || split_part(i.key, ':', 2) || ':' || ({contributions.content} #>> '{message,user}')
        = ANY(%(principals)s::text[])
    ELSE lower(v.about->>'author') IN (SELECT lower(unnest(%(names)s::text[])))
        AND NOT (%(by_account)s AND starts_with(i.key, 'slack:')) END

-- by_mention --
-- A message's path is its channel's name, so only a file's path is searched.
SELECT v.item_id, v.revision_id FROM ({erasure.versions}) v JOIN items i ON i.id = v.item_id LEFT JOIN renditions n USING (revision_id)
WHERE concat_ws(' | ', n.text, n.outline->>'title', n.outline->>'ancestors', n.outline->>'description',
    {descriptions.of_revision},
    v.about->>'author', CASE WHEN i.kind = 'file'
    THEN concat_ws(' | ', v.about->>'path', translate(v.about->>'path', '_-', '  ')) END) ~* %(pattern)s

-- with_attachments --
-- The key of a file attached in Slack starts with its message's key. A correction repeats the title of what it corrects.
SELECT id FROM (
    SELECT unnest(%(items)s::bigint[]) AS id
    UNION
    SELECT id FROM items WHERE kind = 'file' AND starts_with(key, 'slack:') AND regexp_replace(key, ':[^:]*$', '') IN (
        SELECT key FROM items WHERE id = ANY(%(items)s::bigint[]) AND kind = 'message')
    UNION
    SELECT id FROM items WHERE anchor_id = ANY(%(items)s::bigint[])
) AS found
WHERE id IN (SELECT item_id FROM ({erasure.versions}) v) ORDER BY id

-- readable_versions --
-- The reader can open an item's current revision, and an earlier one if they could read it at the time.
SELECT DISTINCT i.id FROM revisions r JOIN items i ON i.id = r.item_id
WHERE r.id = ANY(%(revisions)s::bigint[]) AND i.live AND i.audience_id IN ({access.audiences}) AND (r.id = i.head_id OR EXISTS (
    SELECT FROM renditions old JOIN unit_items member ON member.rendition_id = old.id JOIN units u ON u.id = member.unit_id
    WHERE old.revision_id = r.id AND {access.could_read}))

-- readable_items --
SELECT id FROM items WHERE id = ANY(%(items)s::bigint[]) AND live AND audience_id IN ({access.audiences}) ORDER BY id

-- describe --
SELECT i.id, i.public_id, i.kind, NOT i.live AS deleted, latest.about, latest.revisions,
    ARRAY(
        SELECT DISTINCT line FROM revisions r JOIN renditions n ON n.revision_id = r.id,
            LATERAL (SELECT r.id AS revision_id, r.item_id) v, string_to_table(concat_ws(E'\n', n.text, {descriptions.of_revision}), E'\n') AS line
        WHERE r.item_id = i.id AND line ~* %(pattern)s::text AND (%(past)s OR r.id = i.head_id)) AS excerpts
FROM items i, LATERAL (
    SELECT about, count(*) OVER () AS revisions FROM ({erasure.versions}) v WHERE item_id = i.id
    ORDER BY revision_id DESC LIMIT 1) latest
WHERE i.id = ANY(%(items)s::bigint[]) ORDER BY i.id

-- accounts_called --
SELECT DISTINCT principal, name, email FROM accounts
WHERE lower(name) = lower(%(name)s) OR seen_emails && ARRAY({directory.addresses})
