-- Statistics lag behind a large sync, so the planner may scan all items of a source for each batch. To prevent that,
-- LIMIT 1 and OFFSET 0 keep a subquery to one look-up for each row, and + 0 makes it use the index on the item.

-- follow_copies --
-- A file that was moved by a copy and a later deletion takes its corrections along, if its readers are the same.
UPDATE items f SET anchor_id = successor.id FROM items a, LATERAL (
    SELECT min(id) AS id FROM items WHERE copy_of IN (a.id, a.copy_of) AND id > a.id AND live AND audience_id = a.audience_id) successor
WHERE f.detached = 'deleted' AND a.id = f.anchor_id AND NOT a.live AND successor.id IS NOT NULL

-- routed --
-- The team of source item h. An exact route wins, then the pattern that matches the nearest place, then the source's
-- team.
coalesce((
    SELECT r.team_id FROM routes r JOIN unnest(h.places) WITH ORDINALITY AS p (place, distance) ON lower(p.place) LIKE r.pattern
    WHERE r.source_id = s.id ORDER BY r.place LIKE '%%*%%', p.distance, length(r.place) DESC, r.place LIMIT 1
), s.team_id)

-- withheld --
SELECT public_id FROM hidden UNION ALL SELECT public_id FROM held_back

-- still_says --
-- Whether item a still has the quote that correction f corrects, under the same title and heading.
EXISTS (
    SELECT FROM holdings h JOIN revision_contents c USING (revision_id), renditions n
    JOIN unit_items m ON m.rendition_id = n.id LEFT JOIN subjects s USING (unit_id)
    WHERE h.item_id = f.id AND n.revision_id = a.head_id AND (a.kind = 'message' OR s.record->>'name' = c.about->'details'->>'title')
        AND strpos(n.text, c.about->'details'->>'heading') > 0 AND strpos(n.text, c.about->'details'->>'quote') > 0)

-- returned --
-- The suspended corrections whose item has the corrected quote again, or is back exactly as it was.
SELECT f.id FROM items f JOIN items a ON a.id = f.anchor_id
WHERE f.detached IS NOT NULL AND a.live AND NOT a.pending AND ({current_revisions.still_says} OR f.detached = 'deleted' AND (
    SELECT count(DISTINCT blob) = 1 FROM (
        SELECT c.blob FROM revisions r JOIN revision_contents c ON c.revision_id = r.id WHERE r.item_id = a.id
            AND r.id >= (SELECT max(id) FROM revisions WHERE item_id = a.id AND seal IS NOT NULL
                AND id < (SELECT max(id) FROM revisions WHERE item_id = a.id AND seal IS NULL))) AS since_then))

-- reattach --
UPDATE items SET detached = NULL WHERE id IN ({current_revisions.returned}) RETURNING id

-- reshare_units --
-- A file whose readers changed is not compiled again. Only its pages and links depend on its readers.
WITH own AS (SELECT id, team_id, keys FROM units WHERE item_id = ANY(%(items)s::bigint[]) AND until IS NULL),
    unlinked AS (
        UPDATE units SET linked = false
        WHERE linked AND id IN (SELECT id FROM own UNION SELECT one_unit FROM links WHERE other_unit IN (SELECT id FROM own)))
INSERT INTO stale_keys SELECT team_id, keys FROM units WHERE id IN (
    SELECT id FROM own
    UNION SELECT one_unit FROM links WHERE other_unit IN (SELECT id FROM own)
    UNION SELECT other_unit FROM links WHERE one_unit IN (SELECT id FROM own))

-- keeps_past --
-- Whether item i keeps its earlier text. A file that left a folder may turn up in another; until then nobody reads that
-- text.
(i.live OR coalesce(i.location <> '', false) AND i.public_id NOT IN (SELECT public_id FROM hidden))

-- drop_units --
-- Returns the other messages of each dropped thread, which wait to be grouped again.
WITH dropped AS (
    DELETE FROM units WHERE id = ANY(ARRAY(
        SELECT unit_id FROM unnest(%(items)s::bigint[]) AS item, LATERAL (SELECT unit_id FROM unit_items WHERE item_id = item OFFSET 0) m
        WHERE (SELECT until IS NULL FROM units WHERE id = unit_id)
            OR NOT (SELECT {current_revisions.keeps_past} FROM items i WHERE id = item)))
    RETURNING id
)
UPDATE items SET pending = true WHERE id = ANY(ARRAY(
    SELECT item_id FROM unit_items WHERE unit_id = ANY(ARRAY(TABLE dropped)) EXCEPT SELECT unnest(%(items)s::bigint[])))
RETURNING id

-- retire_units --
-- An edited file's old claims stay for questions about the past. An edited message's old text is shown to nobody.
WITH retired AS (
    UPDATE units u SET digest = NULL, until = coalesce(u.until, current_date), team_id = i.team_id,
        unscreened = u.unscreened OR u.team_id <> i.team_id
    FROM unit_items m, ({access.items_of}) i
    WHERE m.unit_id = u.id AND i.rendition_id = m.rendition_id AND i.id = ANY(%(items)s::bigint[])
        AND i.kind = 'file' AND {current_revisions.keeps_past} AND i.revision_id <> i.head_id
    RETURNING u.id
), pairs AS (
    SELECT one_unit, other_unit FROM links WHERE one_unit IN (TABLE retired) OR other_unit IN (TABLE retired)
), unlinked AS (
    UPDATE units SET linked = false
    WHERE id IN (SELECT one_unit FROM pairs EXCEPT TABLE retired)
)
INSERT INTO stale_keys SELECT team_id, keys FROM units
WHERE id IN (TABLE retired UNION SELECT one_unit FROM pairs UNION SELECT other_unit FROM pairs)

-- affected_by_source --
-- The items that this source has, or that lie in a scope which it has fully scanned.
SELECT item_id FROM holdings WHERE source_id = %(source)s
UNION
SELECT i.id FROM listings l JOIN items i ON i.scope BETWEEN l.first AND l.last WHERE l.source_id = %(source)s

-- outdated --
-- The items whose stored state differs from what the sources now report. The order of reports does not matter.
-- A reported deletion wins, then the latest edit, then the newest source.
-- An item also counts as deleted if a source fully scanned its scope without finding it, and is newer than all that
-- have it.
-- A deletion that a Slack workspace reported still counts after the workspace is disconnected.
-- A correction gets the team and ACL of the item that it corrects.
WITH batch AS MATERIALIZED (SELECT * FROM items WHERE id = ANY(%(items)s::bigint[])),
near AS MATERIALIZED (
    SELECT l.* FROM listings l JOIN sources s ON s.id = l.source_id AND (s.removed_at IS NULL OR s.kind = 'slack')
    WHERE l.first <= (SELECT max(scope) FROM batch) AND l.last >= (SELECT min(scope) FROM batch)
), scanners AS MATERIALIZED (
    SELECT scope, array_agg(source_id) AS sources FROM (SELECT DISTINCT scope FROM batch) i JOIN near ON scope BETWEEN first AND last
    GROUP BY scope
)
SELECT i.id, i.kind, i.live AS was_live, i.head_id IS NOT NULL AS had_head, best.revision_id AS revision,
    coalesce(best.team_id, i.team_id) AS team,
    CASE WHEN best.revision_id IS NULL THEN i.audience_id ELSE best.audience_id END AS audience,
    coalesce(i.kind = 'file' AND (i.head_id, i.team_id) = (best.revision_id, best.team_id), false) AS reshared,
    best.audience_id IS DISTINCT FROM i.audience_id AS regranted
FROM batch i
LEFT JOIN scanners USING (scope)
CROSS JOIN LATERAL (
    SELECT max((SELECT as_of FROM sources WHERE id = scanner)) AS as_of FROM unnest(scanners.sources) AS scanner
    WHERE NOT EXISTS (SELECT FROM holdings WHERE source_id + 0 = scanner AND item_id = i.id OFFSET 0)
) missing
LEFT JOIN LATERAL (
    SELECT h.revision_id, CASE WHEN anchor.live THEN anchor.audience_id ELSE h.audience_id END AS audience_id,
        coalesce(anchor.team_id, {current_revisions.routed}) AS team_id, max(s.as_of) OVER () AS as_of
    FROM holdings h LEFT JOIN items anchor ON anchor.id = i.anchor_id
    JOIN sources s ON s.id = h.source_id + 0 AND (s.removed_at IS NULL OR (s.kind = 'slack' AND h.revision_id IS NULL))
    WHERE h.item_id = i.id AND anchor.live IS NOT false AND i.detached IS NULL
        AND NOT EXISTS (SELECT FROM ({current_revisions.withheld}) w WHERE public_id = i.public_id)
    ORDER BY h.revision_id IS NULL DESC, h.edited DESC, s.as_of DESC, s.location COLLATE "C" DESC
    LIMIT 1
) best ON missing.as_of IS NULL OR missing.as_of <= best.as_of
WHERE CASE
    WHEN best.revision_id IS NULL THEN i.live
    ELSE (i.head_id, i.team_id, i.audience_id) IS DISTINCT FROM (best.revision_id, best.team_id, best.audience_id)
END
ORDER BY i.id

-- apply --
WITH new AS (
    SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb)
        AS new (id bigint, head bigint, revision bigint, team bigint, audience bigint, reshared boolean)
), departed AS (
    INSERT INTO departures
    SELECT DISTINCT i.team_id, CASE WHEN new.revision IS NOT NULL THEN new.audience END,
        new.revision IS NULL AND i.public_id NOT IN ({current_revisions.withheld})
    FROM new JOIN items i USING (id) JOIN team_audiences USING (team_id, audience_id)
    WHERE i.live AND (new.revision IS NULL OR new.audience IS DISTINCT FROM i.audience_id)
), replaced AS (
    -- If the revision was known to be outdated, its readers were recorded at that time.
    INSERT INTO past_readers AS p SELECT r.id, readers_at(i.audience_id, {outdated_files.last_current})
    FROM new JOIN items i USING (id) JOIN revisions r ON r.id = i.head_id
    WHERE i.live AND new.head <> i.head_id
    ON CONFLICT (revision_id) DO UPDATE SET outdated_for = NULL,
        principals = CASE WHEN p.outdated_for IS NULL THEN excluded.principals ELSE p.principals END
)
UPDATE items i SET head_id = new.head, live = new.revision IS NOT NULL, team_id = new.team, audience_id = new.audience,
    ts = (c.about->'details'->>'ts')::numeric, thread = (c.about->'details'->>'thread')::numeric,
    pending = i.pending OR NOT new.reshared, failure = CASE WHEN new.reshared THEN i.failure END
FROM new LEFT JOIN revision_contents c ON c.revision_id = new.head
WHERE i.id = new.id

-- corrections_of --
-- Returns the corrections of these items, and marks the claims that the items supersede to be checked against reviews
-- again.
WITH superseded AS (UPDATE units SET unscreened = true WHERE id = ANY(ARRAY({claim_queue.superseded_by})))
SELECT id FROM unnest(%(items)s::bigint[]) AS item, LATERAL (SELECT id FROM items WHERE anchor_id = item OFFSET 0) f

-- detach_corrections --
-- Suspends a correction when its item is deleted, since another file may take the name. Also when the item gets new
-- readers and no longer has the corrected quote.
UPDATE items f SET detached = CASE WHEN a.live THEN 'shared' ELSE coalesce(f.detached, 'deleted') END FROM items a
WHERE f.id = ANY(%(followers)s::bigint[]) AND f.anchor_id = a.id AND CASE
    WHEN NOT a.live THEN a.public_id NOT IN ({current_revisions.withheld})
    ELSE a.id = ANY(%(regranted)s::bigint[]) AND NOT {current_revisions.still_says} END
