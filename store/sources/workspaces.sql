-- state --
INSERT INTO workspaces VALUES (%(source)s, %(tenant)s, false) ON CONFLICT DO NOTHING

-- close --
-- Makes workspaces members-only if they are on Enterprise Grid or there are several. This is permanent, so that
-- removing one does not open another. Returns the affected sources.
WITH current AS (SELECT w.* FROM workspaces w JOIN sources s ON s.id = w.source_id AND s.removed_at IS NULL)
UPDATE workspaces SET members_only = true
WHERE NOT members_only AND tenant IN (
    SELECT tenant FROM current WHERE tenant = ANY(%(on_grid)s::text[]) OR (SELECT count(DISTINCT tenant) > 1 FROM current))
RETURNING source_id

-- members_only --
SELECT DISTINCT tenant FROM workspaces WHERE members_only

-- is_public --
-- Whether the channel with ACL a is public in Slack, however few may read it here.
(a.members_only OR EXISTS (SELECT FROM grants WHERE audience_id = a.id AND principal ~ '^(within:[0-9,]+:)?employees$'))

-- readers --
SELECT channel_readers FROM sources WHERE id = %(source)s

-- set_readers --
UPDATE sources SET channel_readers = %(readers)s WHERE id = %(source)s AND kind IN ('slack', 'slack-export')

-- limits_met --
-- The combinations of limits that a reader with these principals satisfies.
SELECT DISTINCT limited_by FROM audiences
WHERE limited_by <> '{}' AND limited_by <@ ARRAY(SELECT id FROM sources WHERE channel_readers && %(principals)s::text[])

-- has_members_only --
SELECT EXISTS (
    SELECT FROM audience_statements t JOIN audiences a ON a.id = t.audience_id WHERE t.source_id = %(source)s AND a.members_only)

-- limits --
-- The sources whose readers limit this one's channels.
SELECT id AS source, name, location, channel_readers AS readers, removed_at IS NOT NULL AS removed FROM sources WHERE id IN (
    SELECT unnest(a.limited_by) FROM audience_statements t JOIN audiences a ON a.id = t.audience_id WHERE t.source_id = %(source)s)
ORDER BY id
