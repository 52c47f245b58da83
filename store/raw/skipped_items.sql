-- add_skip --
-- Counts add up within one read.
INSERT INTO skips AS s VALUES (%(source)s, %(digest)s, %(key)s, %(path)s, %(reason)s, %(count)s, %(acl)s, %(missed)s,
    %(depth)s, clock_timestamp())
ON CONFLICT (source_id, digest) DO UPDATE SET path = excluded.path, reason = excluded.reason,
    count = excluded.count + CASE WHEN s.key IS NULL AND s.seen_at >= %(started)s THEN s.count ELSE 0 END,
    audience = excluded.audience, missed = excluded.missed, seen_at = excluded.seen_at,
    depth = CASE WHEN s.depth = 'full' THEN s.depth ELSE excluded.depth END

-- clear_skips --
DELETE FROM skips WHERE source_id = %(source)s AND digest = ANY(%(digests)b::bytea[]) AND seen_at < %(started)s

-- clear_inside --
DELETE FROM skips WHERE source_id = %(source)s AND seen_at < %(started)s
    AND left(key, -32) IN (SELECT unnest(%(keys)s::text[]) || '/')

-- keep_inside --
UPDATE skips SET seen_at = clock_timestamp(), audience = coalesce(%(acl)s, audience)
WHERE source_id = %(source)s AND starts_with(key, %(key)s || '/')

-- drop_old_skips --
-- An incremental sync does not meet a skipped item again, but it does report its own failures again.
DELETE FROM skips WHERE source_id = %(source)s AND seen_at < %(started)s
    AND (%(depth)s = 'full' OR (depth = %(depth)s AND key IS NULL AND (missed OR depth = 'sweep')))
