-- add --
-- Either source may have changed since the answer was made.
INSERT INTO announced_disputes
SELECT c.unit_id, c.id, u.id, coalesce((SELECT id FROM claims WHERE unit_id = u.id AND position = %(rival_position)s), ''), %(rival)s::jsonb
FROM claims c JOIN units own ON own.id = c.unit_id, units u
WHERE c.unit_id = %(unit)s AND c.position = %(position)s AND u.id = %(rival_unit)s
FOR KEY SHARE OF own, u SKIP LOCKED
ON CONFLICT DO NOTHING

-- open --
-- Those of which the reader can read the other side, in any team, and neither side has been withdrawn.
SELECT a.* FROM announced_disputes a JOIN units u ON u.id = a.rival_unit JOIN items i ON i.id = u.item_id,
    LATERAL (SELECT a.rival AS quote) AS other
WHERE u.until IS NULL AND i.audience_id IN ({access.audiences}) AND NOT {wiki_reader.is_cut}
    AND EXISTS (SELECT FROM claims WHERE unit_id = a.unit_id AND id = a.claim AND standing NOT IN ('rejected', 'superseded'))

-- rivals --
SELECT claim, rival_claim, rival::text FROM ({announced_disputes.open}) a WHERE claim = ANY(%(claims)s::text[]) ORDER BY 1, 2

-- settle --
DELETE FROM announced_disputes WHERE claim = ANY(%(claims)s::text[]) AND rival_claim = ANY(%(claims)s::text[])
