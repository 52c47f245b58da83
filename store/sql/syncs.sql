-- start --
INSERT INTO syncs VALUES (%(source)s, %(depth)s, clock_timestamp())
ON CONFLICT (source_id, depth) DO UPDATE SET started_at = excluded.started_at, finished_at = NULL

-- finish --
-- A full sync stands for the others that began before it.
WITH done AS (
    UPDATE syncs SET finished_at = clock_timestamp(), error = %(error)s WHERE source_id = %(source)s AND depth = %(depth)s
    RETURNING started_at
)
DELETE FROM syncs WHERE source_id = %(source)s AND %(depth)s = 'full' AND started_at < (TABLE done)

-- supersede --
-- A local source is read whole at any depth.
UPDATE syncs SET error = NULL, finished_at = coalesce(finished_at, clock_timestamp())
WHERE source_id = %(source)s AND depth <> %(depth)s

-- succeed --
UPDATE sources SET synced_at = (SELECT started_at FROM syncs WHERE source_id = id AND depth = %(depth)s)
WHERE id = %(source)s AND NOT EXISTS (SELECT FROM skips WHERE source_id = id AND missed)
    AND NOT EXISTS (SELECT FROM syncs WHERE source_id = id AND (error IS NOT NULL OR (depth = 'full' AND finished_at IS NULL)))

-- last --
SELECT depth, started_at, finished_at, error FROM syncs WHERE source_id = %(source)s ORDER BY started_at DESC

-- wants --
SELECT clock_timestamp() AS now, requested_at,
    EXISTS (SELECT FROM skips WHERE source_id = id AND missed) AS missed
FROM sources WHERE id = %(source)s

-- error --
SELECT error FROM syncs WHERE source_id = %(source)s AND error IS NOT NULL ORDER BY started_at DESC LIMIT 1

-- events_wait --
SELECT EXISTS (
    SELECT FROM inbox JOIN sources s ON s.id = source_id WHERE s.id = %(source)s AND NOT s.paused AND due_at <= now())

-- drop_orphaned_jobs --
-- Those of a worker that died. They block nothing, and whatever is due is queued anew.
DELETE FROM procrastinate_jobs WHERE status = 'doing' AND worker_id IS NULL

-- work_waits --
SELECT EXISTS (SELECT FROM items WHERE pending) OR EXISTS (SELECT FROM units WHERE unscreened) AS items,
    EXISTS (SELECT FROM stale_keys) OR EXISTS (SELECT FROM changed_pages) OR EXISTS ({erasure.unfinished}) AS pages,
    EXISTS (SELECT FROM changed_probes) AS vectors

-- add_skip --
-- Counts add up within one read.
INSERT INTO skips AS s VALUES (%(source)s, %(digest)s, %(key)s, %(path)s, %(reason)s, %(count)s, %(audience)s, %(missed)s,
    %(depth)s, clock_timestamp())
ON CONFLICT (source_id, digest) DO UPDATE SET path = excluded.path, reason = excluded.reason,
    count = excluded.count + CASE WHEN s.key IS NULL AND s.seen_at >= %(started)s THEN s.count ELSE 0 END,
    audience = excluded.audience, missed = excluded.missed, seen_at = excluded.seen_at,
    depth = CASE WHEN s.depth = 'full' THEN s.depth ELSE excluded.depth END

-- clear_skips --
DELETE FROM skips WHERE source_id = %(source)s AND digest = ANY(%(digests)b::bytea[]) AND seen_at < %(started)s

-- drop_old_skips --
-- A poll does not come across a skipped item again, but it does repeat its own failures.
DELETE FROM skips WHERE source_id = %(source)s AND seen_at < %(started)s
    AND (%(depth)s = 'full' OR (depth = %(depth)s AND key IS NULL AND (missed OR depth = 'sweep')))

-- skips --
SELECT path, reason, count, key, audience, missed FROM skips WHERE source_id = %(source)s ORDER BY NOT missed, path, reason

-- receive --
INSERT INTO inbox (source_id, payload) VALUES (%(source)s, %(payload)s)

-- inbox --
SELECT id, payload, tries FROM inbox WHERE source_id = %(source)s AND due_at <= now() ORDER BY id LIMIT %(limit)s

-- inbox_size --
SELECT count(*) FROM inbox WHERE source_id = %(source)s

-- put_off --
UPDATE inbox SET tries = tries + 1, due_at = now() + make_interval(secs => %(seconds)s) WHERE id = ANY(%(ids)s::bigint[])

-- discard --
DELETE FROM inbox WHERE id = ANY(%(ids)s::bigint[])
