-- propose --
INSERT INTO corrections (public_id, team_id, proposer, items, renditions, record)
VALUES (%(id)s, coalesce(%(team)s::bigint, (SELECT id FROM teams WHERE name = 'company')), %(proposer)s,
    ARRAY(SELECT DISTINCT id FROM ({access.items_of}) i WHERE rendition_id = ANY(%(renditions)s::bigint[])),
    %(renditions)s, %(record)s::jsonb)
RETURNING team_id

-- tell --
INSERT INTO outbox (correction_id, recipient)
SELECT id, unnest(%(recipients)s::text[]) FROM corrections WHERE public_id = %(id)s

-- current --
SELECT m.unit_id, m.rendition_id FROM items own JOIN unit_items m ON m.item_id = own.id JOIN ({access.readable}) u ON u.id = m.unit_id
WHERE own.public_id = %(item)s

-- own_correction --
SELECT i.public_id FROM items i JOIN items own ON i.anchor_id = coalesce(own.anchor_id, own.id)
WHERE i.id = %(correction)s AND own.public_id = %(item)s

-- additions --
SELECT i.public_id, c.record->'citations' AS citations FROM corrections c JOIN items i ON i.key = 'correction:' || c.public_id
WHERE c.items && ARRAY(SELECT id FROM items WHERE public_id = ANY(%(items)s::text[]))
    AND i.live AND NOT EXISTS (SELECT FROM reviews WHERE successor = i.id)
ORDER BY i.id

-- being_published --
SELECT EXISTS (
    SELECT FROM items cited JOIN items i ON i.anchor_id = coalesce(cited.anchor_id, cited.id)
    WHERE cited.public_id = ANY(%(items)s::text[]) AND i.live AND i.pending AND NOT EXISTS (SELECT FROM units WHERE item_id = i.id))

-- deciders --
-- The team's owner, and all admins and compliance staff.
SELECT owner AS email, true AS owns FROM teams WHERE id = %(team)s AND owner IS NOT NULL
UNION ALL
SELECT min(e.address), false FROM people p JOIN emails e ON e.person_id = p.id
WHERE p.role IN ('admin', 'compliance') GROUP BY p.id

-- set_recipients --
UPDATE corrections SET recipients = %(recipients)s WHERE public_id = %(id)s

-- visible --
-- Those that this reader proposed or may decide. `readable` says whether they can read every source of the answer.
-- A deleted source counts as readable if it was, because deleting a wrong source is one way to fix an answer.
SELECT public_id AS id, team, proposer, at, record, renditions AS parsed_texts, state, decider, note, own, readable, live
FROM (
    SELECT c.id, c.public_id, t.name AS team, c.proposer, c.at, c.record::text, c.renditions, c.state, c.decider, c.note,
        c.proposer IN ({directory.addresses}) AS own, c.recipients && ARRAY({directory.addresses}) AS is_recipient,
        NOT EXISTS (
            SELECT FROM items i WHERE i.id = ANY(c.items) AND NOT coalesce(i.audience_id IN ({access.audiences}), false)) AS readable,
        NOT EXISTS (SELECT FROM items WHERE id = ANY(c.items) AND NOT live) AS live
    FROM corrections c JOIN teams t ON t.id = c.team_id
    WHERE %(id)s::text IS NULL OR c.public_id = %(id)s
) AS found
WHERE own OR (is_recipient AND readable) ORDER BY state <> 'open', found.id DESC LIMIT 200
