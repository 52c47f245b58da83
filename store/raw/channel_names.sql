-- public --
SELECT key, label FROM audiences a WHERE key = ANY(%(keys)s::text[]) AND {workspaces.is_public}

-- private_among --
-- Those of these channels that are known to be private, apart from the message's own channel (`origin`).
SELECT channel FROM unnest(%(channels)s::text[]) AS channel
JOIN audiences a ON a.key = 'slack:' || split_part(%(origin)s, ':', 2) || ':' || channel
WHERE a.key <> %(origin)s AND NOT {workspaces.is_public}

-- take_checks --
WITH taken AS (DELETE FROM name_checks RETURNING audience_id) SELECT DISTINCT audience_id FROM taken

-- check_all --
INSERT INTO name_checks SELECT id FROM audiences WHERE starts_with(key, 'slack:')

-- exposed --
-- Message revisions that name one of these channels although it is private and not their own. One row for each item.
WITH closed AS MATERIALIZED (
    SELECT key, split_part(key, ':', 3) AS channel FROM audiences a
    WHERE id = ANY(%(audiences)s::bigint[]) AND NOT {workspaces.is_public}
), naming AS MATERIALIZED (
    SELECT digest, content, named_channels(content) AS channels FROM blobs
    WHERE named_channels(content) <> '{}' AND named_channels(content) && ARRAY(SELECT channel FROM closed)
)
SELECT DISTINCT ON (i.id) i.id AS item, i.origin, i.scope, c.revision_id AS revision, c.about, b.content, exposed.channels
FROM naming b, LATERAL (SELECT * FROM revision_contents WHERE blob = b.digest OFFSET 0) c,
    LATERAL (SELECT * FROM items WHERE id = (SELECT item_id FROM revisions WHERE id = c.revision_id) LIMIT 1) i,
    LATERAL (
        SELECT array_agg(channel) AS channels FROM closed
        WHERE channel = ANY(b.channels) AND split_part(key, ':', 2) = split_part(i.origin, ':', 2) AND key <> i.origin
    ) exposed
WHERE i.kind = 'message' AND exposed.channels IS NOT NULL
    AND EXISTS (SELECT FROM holdings WHERE item_id = i.id AND revision_id = c.revision_id OFFSET 0)
ORDER BY i.id LIMIT %(limit)s

-- replace --
-- The stamp keeps only its thread, so that a rescan gives the name back if the channel is public again.
UPDATE holdings h SET revision_id = moved.new, stamp = substring(h.stamp FROM ':.*')
FROM jsonb_to_recordset(%(rows)s::jsonb) AS moved (item bigint, old bigint, new bigint)
WHERE h.item_id = moved.item AND h.revision_id = moved.old
