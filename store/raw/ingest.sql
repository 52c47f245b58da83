-- is_running --
SELECT removed_at IS NULL AND NOT paused FROM sources WHERE id = %(id)s

-- has_other_slack_source --
-- An export's date matters only if there is another Slack source.
SELECT EXISTS (SELECT FROM sources WHERE kind IN ('slack', 'slack-export') AND id <> %(source)s)

-- end_first_sync --
-- The admin's choices for a new folder cover only the revisions of its first sync.
UPDATE sources SET vouched_until = (SELECT coalesce(max(id), 0) FROM revisions) WHERE id = %(id)s AND vouched_until IS NULL

-- set_as_of --
UPDATE sources SET as_of = %(as_of)s WHERE id = %(id)s AND as_of <> %(as_of)s::float8[]
