-- counts --
SELECT (SELECT count(*) FROM items WHERE pending) AS items,
    (SELECT count(*) FROM ({embeddings.waiting}) AS waiting) AS embeddings,
    (SELECT count(DISTINCT team_id) FROM stale_keys) AS wikis

-- waiting_work --
SELECT EXISTS (SELECT FROM items WHERE pending) OR EXISTS (SELECT FROM units WHERE unscreened) AS items,
    EXISTS (SELECT FROM stale_keys) OR EXISTS (SELECT FROM changed_pages) OR EXISTS ({erasure.unfinished})
        OR EXISTS (SELECT FROM version_marks WHERE starts <= (now() AT TIME ZONE 'UTC')::date)
        OR EXISTS (SELECT FROM pages WHERE expires <= (now() AT TIME ZONE 'UTC')::date) AS pages,
    EXISTS (SELECT FROM changed_probes) AS vectors

-- drop_orphaned_jobs --
-- Those of a worker that died. They block nothing, and whatever is due is queued anew.
DELETE FROM procrastinate_jobs WHERE status = 'doing' AND worker_id IS NULL
