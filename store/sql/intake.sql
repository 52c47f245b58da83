-- stamps --
SELECT i.key, h.stamp FROM holdings h JOIN items i ON i.id = h.item_id
WHERE h.source_id = %(source)s AND h.revision_id IS NOT NULL

-- state_account --
-- Every address is kept, so that losing one never makes a guest an employee.
INSERT INTO accounts AS a
VALUES (%(principal)s, %(source)s, %(name)s, %(email)s, array_remove(ARRAY[%(email)s::text], NULL), %(standing)s,
    %(as_of)s)
ON CONFLICT (principal, source_id) DO UPDATE SET name = excluded.name, email = coalesce(excluded.email, a.email),
    seen_emails = ARRAY(SELECT DISTINCT unnest(a.seen_emails || excluded.seen_emails)),
    standing = excluded.standing, as_of = excluded.as_of

-- place_item --
INSERT INTO items (public_id, key, kind, origin, scope)
VALUES (%(public_id)s, %(key)s, %(kind)s, %(origin)s, %(scope)s)
ON CONFLICT (public_id) DO UPDATE SET kind = excluded.kind, origin = excluded.origin, scope = excluded.scope
RETURNING id

-- name_item --
-- A deletion may arrive before the item that it deletes.
INSERT INTO items (public_id, key, kind, origin, scope) VALUES (%(public_id)s, %(key)s, '', '', '')
ON CONFLICT (public_id) DO UPDATE SET key = excluded.key
RETURNING id

-- hold --
INSERT INTO holdings VALUES (%(source)s, %(item)s, %(revision)s, %(audience)s, %(stamp)s, %(edited)s)
ON CONFLICT (source_id, item_id) DO UPDATE SET revision_id = excluded.revision_id,
    audience_id = excluded.audience_id, stamp = excluded.stamp, edited = excluded.edited

-- release --
DELETE FROM holdings h USING items i, unnest(%(firsts)s::text[], %(lasts)s::text[]) AS l (first, last)
WHERE h.source_id = %(source)s AND i.id = h.item_id AND i.scope BETWEEN l.first AND l.last
    AND NOT EXISTS (SELECT FROM unnest(%(seen)s::text[]) AS seen (id) WHERE seen.id = i.public_id)
RETURNING h.item_id

-- list_scopes --
INSERT INTO listings SELECT %(source)s, * FROM unnest(%(firsts)s::text[], %(lasts)s::text[]) ON CONFLICT DO NOTHING

-- bearing --
SELECT item_id FROM holdings WHERE source_id = %(source)s
UNION
SELECT i.id FROM listings l JOIN items i ON i.scope BETWEEN l.first AND l.last WHERE l.source_id = %(source)s

-- unsettled --
-- The items whose state differs from what the sources now say, in whatever order they said it:
-- a stated deletion wins, then the latest edit, then the newest source. A source newer than every
-- holder, which lists the item's scope without it, has seen it deleted.
WITH listed AS (
    SELECT i.id, max(s.as_of) AS as_of
    FROM listings l JOIN sources s ON s.id = l.source_id AND s.removed_at IS NULL
    JOIN items i ON i.scope BETWEEN l.first AND l.last
    WHERE i.id = ANY(%(items)s::bigint[]) GROUP BY i.id
)
SELECT i.id, i.kind, i.live AS was_live, best.revision_id,
    coalesce(best.team_id, i.team_id) AS team, coalesce(best.audience_id, i.audience_id) AS audience
FROM items i
LEFT JOIN listed USING (id)
LEFT JOIN LATERAL (
    SELECT h.revision_id, h.audience_id, s.team_id, max(s.as_of) OVER () AS as_of
    FROM holdings h JOIN sources s ON s.id = h.source_id AND s.removed_at IS NULL
    WHERE h.item_id = i.id
    ORDER BY h.revision_id IS NULL DESC, h.edited DESC, s.as_of DESC, s.location COLLATE "C" DESC
    LIMIT 1
) best ON listed.as_of IS NULL OR listed.as_of <= best.as_of
WHERE i.id = ANY(%(items)s::bigint[]) AND CASE
    WHEN best.revision_id IS NULL THEN i.live
    ELSE (i.head_id, i.team_id, i.audience_id) IS DISTINCT FROM (best.revision_id, best.team_id, best.audience_id)
END
ORDER BY i.id

-- settle --
UPDATE items SET head_id = %(head)s, live = %(live)s, team_id = %(team)s, audience_id = %(audience)s,
    pending = true, failure = NULL
WHERE id = %(id)s

-- drop_units --
DELETE FROM units u USING unit_items m, items i
WHERE m.unit_id = u.id AND i.id = m.item_id AND i.id = ANY(%(items)s::bigint[]) AND (u.until IS NULL OR NOT i.live)

-- retire_units --
-- An edited file's old claims stay for questions about the past. Chat shows nobody its old wordings.
WITH retired AS (
    UPDATE units u SET digest = NULL, until = coalesce(u.until, current_date), team_id = i.team_id
    FROM unit_items m, ({access.items_of}) i
    WHERE m.unit_id = u.id AND i.rendition_id = m.rendition_id AND i.id = ANY(%(items)s::bigint[])
        AND i.kind = 'file' AND i.live AND i.revision_id <> i.head_id
    RETURNING u.id
), ties AS (
    SELECT one_unit, other_unit FROM links WHERE one_unit IN (TABLE retired) OR other_unit IN (TABLE retired)
), loosened AS (
    UPDATE units SET linked = false
    WHERE id IN (SELECT one_unit FROM ties EXCEPT TABLE retired)
)
INSERT INTO stale_keys SELECT team_id, keys FROM units
WHERE id IN (TABLE retired UNION SELECT one_unit FROM ties UNION SELECT other_unit FROM ties)
