-- add --
INSERT INTO digest_subscriptions VALUES (%(principal)s, %(week)s) ON CONFLICT DO NOTHING

-- remove --
DELETE FROM digest_subscriptions WHERE principal = %(principal)s

-- due --
SELECT s.id AS source, (array_agg(d.principal ORDER BY d.principal))[:%(limit)s] AS principals
FROM digest_subscriptions d JOIN accounts a USING (principal) JOIN sources s ON s.id = a.source_id
WHERE d.week < %(week)s AND s.kind = 'slack' AND s.removed_at IS NULL GROUP BY s.id

-- take --
UPDATE digest_subscriptions SET week = %(week)s WHERE principal = %(principal)s AND week < %(week)s

-- put_back --
UPDATE digest_subscriptions SET week = week - 7 WHERE principal = %(principal)s AND week = %(week)s
