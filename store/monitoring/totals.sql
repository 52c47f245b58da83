-- sources --
SELECT id, kind, extract(epoch FROM now() - synced_at)::float8 AS lag_seconds, paused,
    EXISTS (SELECT FROM syncs WHERE source_id = s.id AND error IS NOT NULL)
        OR EXISTS (SELECT FROM skips WHERE source_id = s.id AND missed) AS failing,
    coalesce(trusted_until <= now(), false) AS permissions_expired, deafness IS NOT NULL AS has_listener_error
FROM sources s WHERE removed_at IS NULL AND kind <> 'uploads' ORDER BY id

-- backlog --
-- With the local embedder alone, only changed texts can wait, so the others need not be looked at.
SELECT items, wikis, (SELECT count(*) FROM inbox) AS slack_events, (SELECT count(*) FROM ({erasure.unfinished}) e) AS erasures,
    CASE WHEN %(remote)s::text IS NULL AND (SELECT embedder FROM pipeline) = %(local)s THEN (
        SELECT count(DISTINCT digest) FROM changed_probes c WHERE EXISTS (SELECT FROM probes WHERE digest = c.digest)
            AND NOT EXISTS (SELECT FROM embeddings WHERE digest = c.digest AND model = %(local)s)
    ) ELSE embeddings END AS embeddings
FROM ({backlog.counts}) b

-- rejects --
SELECT (SELECT count(*) FROM rejects r JOIN units u ON u.id = r.unit_id WHERE u.until IS NULL) AS claims,
    {articles.count_rejects} AS prose

-- spend --
SELECT model, step, sum(calls)::bigint AS calls, sum(sent)::bigint AS sent, sum(cached)::bigint AS cached,
    sum(received)::bigint AS received, sum(cost) AS cost
FROM spend GROUP BY 1, 2 ORDER BY 1, 2

-- limit_cost --
SELECT set_config('statement_timeout', '60s', true), set_config('max_parallel_workers_per_gather', '0', true)

-- llm_backlog --
SELECT (SELECT count(*) FROM ({access.sendable}) u WHERE {readings.is_unread} OR NOT linked) AS units,
    (SELECT count(*) FROM pages WHERE prose_size > 0 AND style IS NULL) AS pages
