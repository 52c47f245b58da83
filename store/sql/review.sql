-- origin --
SELECT id, revision_id, ARRAY(
        SELECT id FROM items WHERE public_id = ANY(%(beside)s::text[]) AND id <> i.id ORDER BY id) AS beside
FROM ({access.items_of}) i WHERE rendition_id = %(rendition)s

-- add --
INSERT INTO reviews VALUES (%(id)s, %(item_id)s, %(claim)s, %(verdict)s, %(reviewer)s, %(at)s, %(until)s, %(successor)s,
    %(record)s, %(salt)s, %(beside)s, %(renditions)s, %(words)s, %(words_seal)s)

-- sealed --
-- Each review beside its audit entry. One may be missing only if its revision was erased.
SELECT coalesce(r.id, a.audit_id) AS entry, a.about->>'review' AS sealed, r.*,
    r.id IN (
        SELECT unnest(numbers(about->'entries')) FROM audit_contents JOIN audit ON id = audit_id WHERE action = 'review.erase'
    ) AS emptied
FROM reviews r FULL JOIN (
    SELECT c.* FROM audit_contents c JOIN audit ON id = audit_id WHERE starts_with(action, 'review.') AND about ? 'review'
) a ON a.audit_id = r.id
WHERE r.id IS NOT NULL OR NOT EXISTS (SELECT FROM erased_revisions WHERE revision_id = ANY(numbers(a.about->'shown')))

-- bearing --
-- The reviews of these units' items, of the items that those are copies of, and of the earlier copies of the same,
-- through which a file may have been moved. The finding that a conflict's sides all hold is about those items alone.
WITH RECURSIVE lineage AS (
    SELECT m.unit_id, m.item_id AS own, i.id, i.copy_of FROM unit_items m JOIN items i ON i.id = m.item_id
    WHERE m.unit_id = ANY(%(units)s::bigint[])
    UNION
    SELECT l.unit_id, l.own, i.id, i.copy_of FROM lineage l JOIN items i ON i.id = l.copy_of
), family AS (
    SELECT unit_id, id AS item_id, id <> own AS inherited FROM lineage
    UNION
    SELECT l.unit_id, i.id, i.id <> l.own FROM lineage l JOIN items i ON i.copy_of = l.copy_of AND i.id < l.id
)
SELECT r.*, f.unit_id, f.inherited FROM family f JOIN reviews r USING (item_id) WHERE NOT f.inherited OR r.verdict <> 'reconcile'

-- of_unit --
-- With its correction gone, a superseded claim is merely rejected.
SELECT r.*, CASE WHEN NOT i.live THEN 'reject' ELSE r.verdict END AS verdict
FROM ({review.bearing}) r LEFT JOIN items i ON i.id = r.successor ORDER BY r.id

-- heirs --
-- The items in `decided`, and those that inherit their reviews.
heirs AS (
    SELECT id FROM decided UNION SELECT i.id FROM decided d JOIN items i ON i.copy_of = d.copy_of AND i.id > d.id
    UNION
    SELECT i.id FROM heirs h JOIN items i ON i.copy_of = h.id
)

-- units_of --
WITH RECURSIVE decided AS (SELECT id, copy_of FROM items WHERE public_id = ANY(%(items)s::text[])), {review.heirs}
SELECT DISTINCT unit_id FROM unit_items WHERE item_id = ANY(ARRAY(TABLE heirs))

-- inheriting --
WITH RECURSIVE decided AS (
    SELECT id, copy_of FROM items WHERE id = ANY(%(erased)s::bigint[]) AND id IN (SELECT item_id FROM reviews)), {review.heirs}
SELECT DISTINCT unit_id FROM unit_items WHERE item_id = ANY(ARRAY(TABLE heirs EXCEPT SELECT unnest(%(erased)s::bigint[])))
ORDER BY 1 DESC

-- leaving --
SELECT r.id, CASE WHEN original.audience_id = own.audience_id THEN r.reviewer END AS reviewer
FROM ({review.bearing}) r JOIN items original ON original.id = r.item_id
JOIN units u ON u.id = r.unit_id JOIN items own ON own.id = u.item_id WHERE r.item_id = ANY(%(items)s::bigint[])

-- wordings --
SELECT id, coalesce(nullif(words->>'wording', ''), record->'evidence'->>'quote') AS text FROM reviews
WHERE id = ANY(%(ids)s::bigint[]) AND words IS NOT NULL

-- superseded_by --
-- The units that these corrections take something out of.
SELECT c.unit_id FROM reviews r, LATERAL (SELECT unit_id FROM claims WHERE review_id = r.id OFFSET 0) c
WHERE r.successor = ANY(%(items)s::bigint[])

-- expired --
SELECT c.unit_id FROM reviews r JOIN claims c ON c.review_id = r.id WHERE r.until <= now() AND c.state = 'approved'

-- any_expired --
SELECT EXISTS ({review.expired})

-- note_expired --
UPDATE units SET unscreened = true WHERE id IN ({review.expired})

-- unscreened --
SELECT id FROM units WHERE unscreened ORDER BY id LIMIT %(limit)s

-- unit_claims --
SELECT position, coalesce(nullif(id, ''), position::text) AS id, record::text, standing, state, review_id
FROM claims WHERE unit_id = %(unit)s ORDER BY position

-- unit_passages --
SELECT id, record::text, coalesce(whole, record)::text AS whole FROM passages WHERE unit_id = %(unit)s

-- unit_entities --
SELECT position, record::text, withheld FROM entities WHERE unit_id = %(unit)s ORDER BY position

-- unit_cuts --
SELECT rendition_id AS id, lower(span) AS start, upper(span) AS stop FROM cuts WHERE unit_id = %(unit)s

-- unit_rules --
SELECT ARRAY(SELECT type FROM draft_rules WHERE team_id = u.team_id OR team_id IS NULL) AS types,
    coalesce((
        SELECT s.record->>'type' FROM subjects s JOIN units home ON home.id = s.unit_id
        WHERE home.id = u.id OR (home.item_id = i.anchor_id AND home.until IS NULL) LIMIT 1), '') AS type,
    i.origin, coalesce(own.refers, '{}') AS refers, coalesce(own.withheld, '{}') AS withheld
FROM units u JOIN items i ON i.id = u.item_id LEFT JOIN subjects own ON own.unit_id = u.id WHERE u.id = %(unit)s

-- set_claims --
WITH new AS (
    SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb)
        AS new (position integer, standing text, state text, review bigint, compatible jsonb, remainder jsonb)
), named AS (
    UPDATE mentions m SET standing = new.standing FROM new
    WHERE m.unit_id = %(unit)s AND m.position = new.position AND m.standing <> new.standing
)
UPDATE claims c SET standing = new.standing, state = new.state, review_id = new.review,
    record = c.record || jsonb_build_object('compatible', new.compatible, 'remainder', new.remainder)
FROM new WHERE c.unit_id = %(unit)s AND c.position = new.position
    AND (c.standing, c.state, c.review_id, coalesce(c.record->'compatible', '[]'), coalesce(c.record->'remainder', '[]'))
        IS DISTINCT FROM (new.standing, new.state, new.review, new.compatible, new.remainder)

-- set_passage --
WITH unindexed AS (DELETE FROM keywords WHERE passage_id = %(id)s), unprobed AS (DELETE FROM probes WHERE passage_id = %(id)s)
UPDATE passages SET record = %(record)s::jsonb, whole = %(whole)s::jsonb WHERE id = %(id)s

-- set_cuts --
WITH old AS (DELETE FROM cuts WHERE unit_id = %(unit)s)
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

-- rules --
SELECT t.name AS team, r.type FROM draft_rules r LEFT JOIN teams t ON t.id = r.team_id ORDER BY 1, 2

-- add_rule --
INSERT INTO draft_rules VALUES (%(team)s, %(type)s) ON CONFLICT DO NOTHING

-- drop_rule --
DELETE FROM draft_rules WHERE (team_id, type) IS NOT DISTINCT FROM (%(team)s::bigint, %(type)s::text)

-- rescreen --
WITH marked AS (
    UPDATE units SET unscreened = true WHERE %(team)s::bigint IS NULL OR team_id = %(team)s::bigint RETURNING team_id, keys)
INSERT INTO stale_keys TABLE marked

-- count_unscreened --
SELECT count(*) FROM ({access.readable}) u JOIN units own USING (id) WHERE own.unscreened

-- weight --
-- Of item_uses w, today.
w.weight * 0.5 ^ least(extract(epoch FROM now() - w.at) / (30 * 86400), 100)

-- count_uses --
INSERT INTO item_uses AS w SELECT DISTINCT item_id, 1, now() FROM revisions WHERE id = ANY(%(revisions)s::bigint[])
ON CONFLICT (item_id) DO UPDATE SET weight = {review.weight} + 1, at = now()

-- claims --
-- A conflict counts only for someone who can read its other side.
SELECT c.id, c.unit_id, c.position, c.record, c.standing, c.review_id, t.name AS team, u.team_id,
    CASE WHEN c.state = 'approved' AND r.until <= now() THEN 'lapsed' ELSE c.state END AS state,
    round(coalesce({review.weight}, 0)) AS uses,
    d.slugs AS disputed_on, CASE WHEN d.slugs IS NOT NULL THEN '{conflict}' ELSE '{}'::text[] END || c.risks
        || CASE WHEN coalesce(c.said, own.stated) < %(old_before)s THEN '{old}' ELSE '{}'::text[] END AS risks
FROM claims c JOIN ({access.readable}) u ON u.id = c.unit_id JOIN units own ON own.id = u.id JOIN teams t ON t.id = u.team_id
LEFT JOIN reviews r ON r.id = c.review_id LEFT JOIN item_uses w ON w.item_id = own.item_id
LEFT JOIN (
    SELECT d.rendition_id, d.start, d.length, array_agg(DISTINCT d.slug) AS slugs
    FROM disputes d JOIN unit_items m ON m.rendition_id = d.rival JOIN ({access.readable}) u ON u.id = m.unit_id GROUP BY 1, 2, 3
) d ON d.rendition_id = (c.record->'evidence'->'rendition')::bigint AND d.start = (c.record->'evidence'->'start')::integer
    AND d.length = length(c.record->'evidence'->>'quote')

-- queue --
SELECT *, count(*) OVER () AS total FROM ({review.claims}) c
WHERE CASE WHEN %(state)s::text IS NULL THEN state IN ('unreviewed', 'flagged', 'lapsed')
    ELSE %(state)s IN (state, standing) END
ORDER BY (1 + ln(1 + uses)) * (1 + (
    SELECT coalesce(sum((%(weights)s::jsonb->>sign)::integer), 0) FROM unnest(risks || state || standing) AS sign)) DESC,
    record->'evidence'->'source'->>'path', record->'evidence'->'source'->>'ts', unit_id, position
OFFSET %(offset)s LIMIT %(limit)s

-- named --
{review.claims} WHERE c.id = ANY(%(ids)s::text[])

-- of_page --
-- Those that rest on these quotes, and those that were taken off it.
SELECT * FROM ({review.claims} WHERE c.unit_id IN (SELECT unit_id FROM unit_items WHERE rendition_id = ANY(%(renditions)s::bigint[]))) c
WHERE standing NOT IN ('rejected', 'superseded')
UNION ALL
{review.claims} WHERE c.review_id IS NOT NULL AND c.standing IN ('rejected', 'superseded') AND {wiki.on_page}
ORDER BY unit_id, position

-- origins --
SELECT n.id, encode(c.blob, 'hex') AS hash, r.observed_at AS seen_at, n.text
FROM renditions n JOIN revisions r ON r.id = n.revision_id JOIN revision_contents c ON c.revision_id = r.id
WHERE n.id = ANY(%(renditions)s::bigint[])

-- history --
-- `recalled`: the reader can still open the revisions that were reviewed. `named`: they can read the item itself.
SELECT r.*, NOT EXISTS (
        SELECT unnest(r.renditions) EXCEPT SELECT old.rendition_id FROM unit_items old JOIN units u ON u.id = old.unit_id
        WHERE old.rendition_id = ANY(r.renditions) AND (u.until IS NULL OR {access.could_read})) AS recalled,
    NOT EXISTS (SELECT FROM items WHERE id = ANY(r.beside) AND NOT coalesce(audience_id IN ({access.audiences}), false)) AS open,
    {review.is_named} AS named
FROM ({review.bearing}) r ORDER BY r.id DESC

-- is_named --
-- Whether the reader may know who made review r, which may be of another item than the copy that they are reading.
EXISTS (SELECT FROM items WHERE id = r.item_id AND audience_id IN ({access.audiences}))

-- add_disputes --
INSERT INTO disputes SELECT %(team)s, %(slug)s, * FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (id bigint, start integer, length integer, rival bigint)

-- erase --
-- Returns the reviews that stay, but lose their words.
WITH texts AS (SELECT array_agg(id) AS ids FROM renditions WHERE revision_id = ANY(%(revisions)s::bigint[])),
    own AS (DELETE FROM reviews WHERE item_id = ANY(%(items)s::bigint[]))
UPDATE reviews SET words = NULL WHERE item_id <> ALL(%(items)s::bigint[]) AND words IS NOT NULL AND (
    renditions && (TABLE texts) OR words->>'note' ~* %(pattern)s::text
    OR (words->>'note' <> '' AND (beside && %(items)s::bigint[] OR reviewer = ANY(%(writer)s::text[]))))
RETURNING id
