-- expired_items --
-- A message's age counts from when it was sent, and a file's from when it was deleted. The longest period of any source applies.
SELECT i.id FROM items i JOIN revisions r ON r.id = i.head_id
JOIN sightings g ON g.item_id = i.id JOIN sources s ON s.id = g.source_id
WHERE i.key <> '' AND NOT i.pending AND (i.kind = 'message' OR NOT i.live)
    AND (i.kind = 'message' OR i.public_id NOT IN ({current_revisions.withheld}))
    AND EXISTS (SELECT FROM sources WHERE retention_days IS NOT NULL)
GROUP BY i.id, r.id
HAVING bool_and(s.retention_days IS NOT NULL OR s.removed_at IS NOT NULL)
    AND make_interval(days => max(s.retention_days)) < now() - CASE
    WHEN i.kind = 'message' THEN to_timestamp(split_part(i.key, ':', 4)::float8) ELSE r.observed_at END

-- set_days --
UPDATE sources SET retention_days = %(days)s WHERE id = %(source)s
