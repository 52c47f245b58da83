-- has_rival --
-- Only another source of messages can make an export's date matter.
SELECT EXISTS (SELECT FROM sources WHERE kind IN ('slack', 'slack-export') AND id <> %(source)s)

-- is_running --
SELECT removed_at IS NULL AND NOT paused FROM sources WHERE id = %(id)s

-- end_vouching --
UPDATE sources SET vouched_until = (SELECT coalesce(max(id), 0) FROM revisions) WHERE id = %(id)s AND vouched_until IS NULL

-- advance --
UPDATE sources SET cursor = %(cursor)s WHERE id = %(id)s AND cursor <> %(cursor)s

-- date --
UPDATE sources SET as_of = %(as_of)s WHERE id = %(id)s AND as_of <> %(as_of)s::float8[]
