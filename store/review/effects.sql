-- heirs --
-- The items in `decided`, and those that inherit their reviews.
heirs AS (
    SELECT id FROM decided UNION SELECT i.id FROM decided d JOIN items i ON i.copy_of = d.copy_of AND i.id > d.id
    UNION
    SELECT i.id FROM heirs h JOIN items i ON i.copy_of = h.id
)

-- units_of --
WITH RECURSIVE decided AS (SELECT id, copy_of FROM items WHERE public_id = ANY(%(items)s::text[])), {effects.heirs}
SELECT DISTINCT unit_id FROM unit_items WHERE item_id = ANY(ARRAY(TABLE heirs))

-- expired --
SELECT c.unit_id FROM reviews r JOIN claims c ON c.review_id = r.id WHERE r.until <= now() AND c.state = 'approved'

-- any_expired --
SELECT EXISTS ({effects.expired})

-- note_expired --
UPDATE units SET unscreened = true WHERE id IN ({effects.expired})

-- unscreened --
SELECT id FROM units WHERE unscreened ORDER BY id LIMIT %(limit)s

-- unit_claims --
SELECT position, coalesce(nullif(id, ''), position::text) AS id, record::text, {claim_queue.standing} AS standing, state, review_id
FROM claims c WHERE unit_id = %(unit)s ORDER BY position

-- unit_passages --
SELECT id, record::text, coalesce(whole, record)::text AS whole FROM passages WHERE unit_id = %(unit)s

-- unit_entities --
SELECT position, record::text, withheld FROM entities WHERE unit_id = %(unit)s ORDER BY position

-- unit_cuts --
SELECT rendition_id AS id, lower(span) AS start, upper(span) AS stop FROM cuts WHERE unit_id = %(unit)s

-- unit_rules --
SELECT ARRAY(SELECT type FROM draft_rules WHERE team_id = u.team_id OR team_id IS NULL) AS types,
    coalesce((
        SELECT array_remove(ARRAY[s.record->>'type', s.record->>'resembles'], NULL) FROM subjects s JOIN units home ON home.id = s.unit_id
        WHERE home.id = u.id OR (home.item_id = i.anchor_id AND home.until IS NULL) LIMIT 1), '{}') AS own_types,
    i.origin, coalesce(own.refers, '{}') AS refers, coalesce(own.withheld, '{}') AS withheld
FROM units u JOIN items i ON i.id = u.item_id LEFT JOIN subjects own ON own.unit_id = u.id WHERE u.id = %(unit)s

-- set_claims --
WITH new AS (
    SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb)
        AS new (position integer, status text, state text, review bigint, compatible jsonb, remainder jsonb)
), named AS (
    UPDATE mentions m SET standing = new.status FROM new
    WHERE m.unit_id = %(unit)s AND m.position = new.position AND m.standing <> new.status
)
UPDATE claims c SET standing = CASE c.standing WHEN 'picture' THEN 'picture' ELSE new.status END,
    picture_standing = CASE c.standing WHEN 'picture' THEN new.status END, state = new.state, review_id = new.review,
    record = c.record || jsonb_build_object('compatible', new.compatible, 'remainder', new.remainder)
FROM new WHERE c.unit_id = %(unit)s AND c.position = new.position
    AND ({claim_queue.standing}, c.state, c.review_id, coalesce(c.record->'compatible', '[]'), coalesce(c.record->'remainder', '[]'))
        IS DISTINCT FROM (new.status, new.state, new.review, new.compatible, new.remainder)

-- set_passage --
WITH unindexed AS (DELETE FROM keywords WHERE passage_id = %(id)s), unprobed AS (DELETE FROM probes WHERE passage_id = %(id)s)
UPDATE passages SET record = %(record)s::jsonb, whole = %(whole)s::jsonb WHERE id = %(id)s

-- set_cuts --
WITH old AS (DELETE FROM cuts WHERE unit_id = %(unit)s),
    pictures AS (UPDATE picture_checks SET due_at = now() WHERE unit_id = %(unit)s AND has_withheld)
INSERT INTO cuts SELECT %(unit)s::bigint, id, int4range(start, stop)
FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (id bigint, start integer, stop integer)

-- set_withheld --
WITH subject AS (UPDATE subjects SET withheld = %(subject)s::text[] WHERE unit_id = %(unit)s)
UPDATE entities e SET withheld = new.keys FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (position integer, keys text[])
WHERE e.unit_id = %(unit)s AND e.position = new.position

-- screened --
-- Its claims also stand on the pages of those that they are linked with, or that it corrects.
WITH done AS (UPDATE units SET unscreened = false WHERE id = %(unit)s AND unscreened)
INSERT INTO stale_keys SELECT team_id, CASE WHEN %(changed)s THEN keys ELSE '{}' END FROM units WHERE id IN (
    SELECT %(unit)s
    UNION SELECT one_unit FROM links WHERE other_unit = %(unit)s AND relation <> 'unrelated'
    UNION SELECT other_unit FROM links WHERE one_unit = %(unit)s AND relation <> 'unrelated'
    UNION SELECT m.unit_id FROM units u JOIN items i ON i.id = u.item_id JOIN unit_items m ON m.item_id = i.anchor_id
    WHERE u.id = %(unit)s)
