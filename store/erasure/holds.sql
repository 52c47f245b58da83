-- unread --
SELECT DISTINCT item_id FROM ({erasure.versions}) v
WHERE item_id = ANY(%(items)s::bigint[]) AND NOT EXISTS (SELECT FROM renditions WHERE revision_id = v.revision_id)

-- holds --
SELECT id, target, reason, placed_by, placed_at FROM holds WHERE released_at IS NULL ORDER BY id

-- place --
INSERT INTO holds (target, reason, placed_by) VALUES (%(target)s, %(reason)s, %(actor)s) RETURNING id

-- release --
UPDATE holds SET released_at = now(), target = '{}', hashed_target = NULL WHERE id = %(id)s AND released_at IS NULL
