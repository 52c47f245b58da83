-- counts --
SELECT count(*) FILTER (WHERE s.id IS NOT NULL AND ({readings.is_unread} OR NOT u.linked)) AS pending,
    coalesce(sum((SELECT count(*) FROM unit_items WHERE unit_id = u.id)) FILTER (WHERE s.id IS NULL), 0)::bigint AS unsent,
    (SELECT count(*) FROM pages WHERE prose_size > 0 AND style IS NULL) AS unwritten,
    coalesce(sum((SELECT count(*) FROM rejects WHERE unit_id = u.id)), 0)::bigint
        + {articles.count_rejects} AS rejected
FROM units u LEFT JOIN ({access.sendable}) s USING (id) WHERE u.until IS NULL

-- errors --
SELECT u.setback AS reason, count(*) AS count, min(c.about->>'path') AS path
FROM ({access.sendable}) u JOIN items i ON i.id = u.item_id JOIN revision_contents c ON c.revision_id = i.head_id
WHERE u.setback IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1

-- pages_to_write --
-- Those that are due, and those with a name that a changed source uses or used.
SELECT count(*) AS pages, coalesce(sum(prose_size), 0)::bigint AS size FROM pages p LEFT JOIN articles a USING (team_id, slug)
WHERE p.team_id = %(team)s AND ({articles.is_due} OR (%(touched)s AND p.prose_size > 0
    AND p.keys && ARRAY(SELECT DISTINCT unnest(keys) FROM stale_keys WHERE team_id = %(team)s)))
