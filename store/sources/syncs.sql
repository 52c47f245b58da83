-- start --
INSERT INTO syncs VALUES (%(source)s, %(depth)s, clock_timestamp())
ON CONFLICT (source_id, depth) DO UPDATE SET started_at = excluded.started_at, finished_at = NULL

-- finish --
-- A full sync replaces the records of the syncs that began before it.
WITH done AS (
    UPDATE syncs SET finished_at = clock_timestamp(), error = %(error)s WHERE source_id = %(source)s AND depth = %(depth)s
    RETURNING started_at
)
DELETE FROM syncs WHERE source_id = %(source)s AND %(depth)s = 'full' AND started_at < (TABLE done)

-- supersede --
-- A folder or export is read completely at any depth, so one sync clears the other depths' errors.
UPDATE syncs SET error = NULL, finished_at = coalesce(finished_at, clock_timestamp())
WHERE source_id = %(source)s AND depth <> %(depth)s

-- succeed --
-- Sets `synced_at` only if nothing has failed or been missed.
UPDATE sources SET synced_at = (SELECT started_at FROM syncs WHERE source_id = id AND depth = %(depth)s)
WHERE id = %(source)s AND NOT EXISTS (SELECT FROM skips WHERE source_id = id AND missed)
    AND NOT EXISTS (SELECT FROM syncs WHERE source_id = id AND (error IS NOT NULL OR (depth = 'full' AND finished_at IS NULL)))

-- end_import --
INSERT INTO first_imports SELECT %(source)s, coalesce(max(id), 0) FROM revisions ON CONFLICT DO NOTHING

-- last --
SELECT depth, started_at, finished_at, error FROM syncs WHERE source_id = %(source)s ORDER BY started_at DESC

-- error --
SELECT error FROM syncs WHERE source_id = %(source)s AND error IS NOT NULL ORDER BY started_at DESC LIMIT 1

-- state --
SELECT clock_timestamp() AS now, requested_at,
    EXISTS (SELECT FROM skips WHERE source_id = id AND missed) AS missed
FROM sources WHERE id = %(source)s
