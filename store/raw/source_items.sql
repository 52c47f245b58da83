-- Statistics lag behind a large sync, so the planner may scan all items of a source for each batch. To prevent that,
-- LIMIT 1 and OFFSET 0 keep a subquery to one look-up for each row, and + 0 makes it use the index on the item.

-- stamps --
SELECT i.key, h.stamp FROM holdings h JOIN items i ON i.id = h.item_id
WHERE h.source_id = %(source)s AND h.revision_id IS NOT NULL

-- stamps_among --
SELECT i.key, h.stamp FROM items i,
    LATERAL (SELECT * FROM holdings WHERE source_id + 0 = %(source)s AND item_id = i.id LIMIT 1) h
WHERE i.public_id = ANY(%(ids)s::text[]) AND h.revision_id IS NOT NULL

-- stamps_under --
{source_items.stamps} AND starts_with(i.key, %(prefix)s)

-- stamps_inside --
-- A zero is the character after a slash.
SELECT i.key, h.stamp FROM unnest(%(keys)s::text[]) AS container,
    LATERAL (SELECT id, key FROM items WHERE key ~>=~ (container || '/') AND key ~<~ (container || '0') OFFSET 0) i,
    LATERAL (SELECT * FROM holdings WHERE source_id + 0 = %(source)s AND item_id = i.id LIMIT 1) h
WHERE h.revision_id IS NOT NULL

-- set_stamp --
UPDATE holdings SET stamp = %(stamp)s WHERE source_id + 0 = %(source)s AND item_id = ANY(ARRAY({item_lookup.by_public_ids}))

-- origins --
SELECT DISTINCT i.origin FROM holdings h JOIN items i ON i.id = h.item_id
WHERE h.source_id = %(source)s AND h.revision_id IS NOT NULL

-- mark_seen --
UPDATE holdings SET seen_at = clock_timestamp() WHERE source_id + 0 = %(source)s AND item_id = ANY(ARRAY({item_lookup.by_public_ids}))

-- drop --
DELETE FROM holdings WHERE source_id + 0 = %(source)s AND item_id = ANY(ARRAY({item_lookup.by_public_ids})) RETURNING item_id

-- abandon --
WITH unscanned AS (DELETE FROM listings WHERE source_id = %(source)s AND first BETWEEN %(first)s AND %(last)s),
    dropped AS (
        DELETE FROM holdings WHERE source_id = %(source)s AND scope BETWEEN %(first)s AND %(last)s RETURNING item_id)
TABLE dropped

-- upsert_items --
-- Creates or updates the items, and returns what this source already has of each.
WITH placed AS (
    INSERT INTO items (public_id, key, kind, origin, scope)
    SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (id text, key text, kind text, origin text, scope text)
    ON CONFLICT (public_id) DO UPDATE SET key = excluded.key, kind = excluded.kind, origin = excluded.origin,
        scope = excluded.scope
    RETURNING id, key
)
SELECT p.id, p.key, h.item_id IS NOT NULL AND h.revision_id IS NULL AS deleted, coalesce(h.edited, 0) AS edited
FROM placed p LEFT JOIN LATERAL (SELECT * FROM holdings WHERE source_id + 0 = %(source)s AND item_id = p.id LIMIT 1) h ON true

-- on_conflict --
ON CONFLICT (source_id, item_id) DO UPDATE SET revision_id = excluded.revision_id, audience_id = excluded.audience_id,
    stamp = excluded.stamp, edited = excluded.edited, scope = excluded.scope, places = excluded.places,
    seen_at = excluded.seen_at
RETURNING item_id

-- upsert --
-- An ACL that was never reported becomes null, which nobody can read.
WITH sighted AS (
    INSERT INTO sightings SELECT %(source)s, item FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (item bigint)
    ON CONFLICT DO NOTHING
)
INSERT INTO holdings
SELECT %(source)s, item, revision, (SELECT id FROM audiences WHERE key = audience), stamp, edited, scope, places,
    clock_timestamp()
FROM jsonb_to_recordset(%(rows)s::jsonb)
    AS new (item bigint, revision bigint, audience text, stamp text, edited float8, scope text, places text[])
{source_items.on_conflict}

-- upsert_deletions --
-- A deletion may arrive before its item. A live source reports it only once, so it gets no scope and no full scan drops
-- it.
WITH named AS (
    INSERT INTO items (public_id, key, kind, origin, scope)
    SELECT id, key, '', '', '' FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (id text, key text)
    ON CONFLICT (public_id) DO UPDATE SET key = excluded.key
    RETURNING id, scope
)
INSERT INTO holdings
SELECT %(source)s, id, NULL, NULL, NULL, 0, CASE WHEN %(live)s THEN '' ELSE scope END, '{}', clock_timestamp() FROM named
{source_items.on_conflict}

-- set_acl_and_places --
UPDATE holdings h SET audience_id = wanted.audience_id, places = wanted.places
FROM (
    SELECT held.item_id, coalesce(new.places, held.places) AS places,
        CASE WHEN new.audience IS NULL THEN held.audience_id ELSE (SELECT id FROM audiences WHERE key = new.audience) END
            AS audience_id
    FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (id text, audience text, places text[])
    JOIN items i ON i.public_id = new.id
    JOIN holdings held ON held.source_id = %(source)s AND held.item_id = i.id AND held.revision_id IS NOT NULL
) AS wanted
WHERE h.source_id = %(source)s AND h.item_id = wanted.item_id
    AND (h.audience_id, h.places) IS DISTINCT FROM (wanted.audience_id, wanted.places)
RETURNING h.item_id

-- drop_unseen --
-- Drops the items in these scopes that the full scan did not see.
DELETE FROM holdings h USING items i
WHERE h.source_id = %(source)s AND h.scope BETWEEN %(first)s AND %(last)s AND h.seen_at < %(started)s
    AND i.id = h.item_id AND i.public_id <> ALL(%(seen)s::text[])
RETURNING h.item_id

-- not_in_source --
-- The items in these scopes that this source does not have.
SELECT id FROM items i WHERE scope BETWEEN %(first)s AND %(last)s
    AND NOT EXISTS (SELECT FROM holdings WHERE source_id + 0 = %(source)s AND item_id = i.id OFFSET 0)

-- record_full_scan --
-- Records that the scopes were fully scanned. Returns the items there that only other sources have.
WITH scanned AS (
    INSERT INTO listings AS l VALUES (%(source)s, %(first)s, %(last)s)
    ON CONFLICT (source_id, first) DO UPDATE SET last = excluded.last WHERE l.last < excluded.last
)
{source_items.not_in_source} AND live
