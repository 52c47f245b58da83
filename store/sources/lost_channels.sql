-- is_recent --
-- Slack gives up on an event within minutes.
l.lost_at > now() - interval '1 hour'

-- lock --
SELECT FROM audiences WHERE key = %(key)s FOR NO KEY UPDATE

-- archived_since --
SELECT true FROM audience_statements t JOIN audiences a ON a.id = t.audience_id
WHERE t.source_id = %(source)s AND a.key = %(key)s AND t.frozen AND t.stated_at > %(started)s AND 'employees' <> ALL(t.principals)

-- is_held --
SELECT EXISTS (SELECT FROM holdings WHERE source_id = %(source)s AND scope BETWEEN %(first)s AND %(last)s)

-- forget --
DELETE FROM lost_channels l USING audiences a
WHERE a.id = l.audience_id AND l.source_id = %(source)s AND (a.key || ':' = %(first)s OR NOT {lost_channels.is_recent})

-- add --
-- A public channel that has gone was not archived, and one without members was deleted.
WITH lost AS (
    INSERT INTO lost_channels
    SELECT t.source_id, a.id, t.label, t.principals, coalesce(to_timestamp(%(at)s::float8), clock_timestamp())
    FROM audience_statements t JOIN audiences a ON a.id = t.audience_id
    WHERE t.source_id = %(source)s AND a.key = %(key)s AND t.principals <> '{}' AND 'employees' <> ALL(t.principals)
    RETURNING audience_id
)
INSERT INTO lost_holdings SELECT h.source_id, lost.audience_id, h.item_id, h.revision_id, h.stamp, h.edited, h.scope, h.places
FROM lost, holdings h WHERE h.source_id = %(source)s AND h.scope BETWEEN %(first)s AND %(last)s AND h.revision_id IS NOT NULL

-- recent --
SELECT a.key, l.label, l.principals, l.lost_at FROM lost_channels l JOIN audiences a ON a.id = l.audience_id
WHERE l.source_id = %(source)s AND {lost_channels.is_recent}

-- restore --
-- What was erased meanwhile stays out. So does a message that was deleted, with its files.
WITH found AS (
    DELETE FROM lost_channels WHERE source_id = %(source)s AND audience_id = (SELECT id FROM audiences WHERE key = %(key)s)
    RETURNING *
), stated AS (
    UPDATE audience_statements t SET label = f.label, principals = f.principals FROM found f
    WHERE (t.source_id, t.audience_id) = (f.source_id, f.audience_id)
)
INSERT INTO holdings
SELECT h.source_id, h.item_id, h.revision_id, h.audience_id, h.stamp, h.edited, h.scope, h.places, clock_timestamp()
FROM found JOIN lost_holdings h USING (source_id, audience_id) JOIN revision_contents USING (revision_id) JOIN items i ON i.id = h.item_id
WHERE NOT EXISTS (
    SELECT FROM items message JOIN holdings deletion ON deletion.item_id = message.id AND deletion.revision_id IS NULL
    WHERE message.key = %(key)s::text || ':' || split_part(i.key, ':', 4))
ON CONFLICT DO NOTHING RETURNING item_id
