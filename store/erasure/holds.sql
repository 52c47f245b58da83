-- place --
INSERT INTO holds (target, reason, placed_by) VALUES (%(target)s, %(reason)s, %(actor)s) RETURNING id

-- release --
UPDATE holds SET released_at = now(), target = '{}', hashed_target = NULL WHERE id = %(id)s AND released_at IS NULL

-- active --
SELECT id, target, reason, placed_by, placed_at FROM holds WHERE released_at IS NULL ORDER BY id

-- unparsed_items --
SELECT DISTINCT item_id FROM ({erasure.versions}) v
WHERE item_id = ANY(%(items)s::bigint[]) AND NOT EXISTS (SELECT FROM renditions WHERE revision_id = v.revision_id)

-- ledger_subjects --
SELECT id, placed_at, ledger_subject FROM holds WHERE released_at IS NULL

-- place_replayed --
INSERT INTO holds (target, reason, placed_by, placed_at, ledger_subject, hashed_target)
VALUES (%(target)s, %(reason)s, %(actor)s, %(at)s, %(subject)s, %(hashed)s) RETURNING id

-- hashed_target --
SELECT hashed_target FROM holds WHERE id = %(id)s
