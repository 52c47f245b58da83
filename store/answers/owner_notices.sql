-- due --
-- Documents with a recent change, the latest first.
SELECT i.public_id FROM suggested_wordings w JOIN claims c ON (c.unit_id, c.position) = (w.chat_unit, w.statement)
JOIN units u ON u.id = w.document_unit AND u.until IS NULL JOIN items i ON i.id = u.item_id
WHERE w.notify_at <= now() AND c.said >= %(since)s GROUP BY 1 ORDER BY max(c.said) DESC, 1 LIMIT %(limit)s

-- postpone --
UPDATE suggested_wordings SET notify_at = now() + %(wait)s WHERE notify_at <= now()
    AND document_unit IN (SELECT u.id FROM units u JOIN items i ON i.id = u.item_id WHERE i.public_id = %(document)s)

-- family --
SELECT e.id FROM items i, LATERAL ({change_decisions.earlier_items}) e WHERE i.public_id

-- may_send --
WITH sent AS (SELECT * FROM owner_notices WHERE recipient IN ({directory.addresses}))
SELECT (SELECT count(*) FROM sent WHERE at > now() - interval '1 day') < %(daily)s AND NOT EXISTS (
    SELECT FROM sent WHERE document_id IN ({owner_notices.family} = %(document)s)
        AND messages && ARRAY({owner_notices.family} = ANY(%(messages)s::text[])))

-- add --
INSERT INTO owner_notices (document_id, messages, recipient)
SELECT id, ARRAY(SELECT item_id FROM unit_items WHERE unit_id = %(thread)s), %(email)s
FROM items WHERE public_id = %(document)s AND EXISTS (SELECT FROM units WHERE id = %(thread)s) RETURNING id

-- drop --
DELETE FROM owner_notices WHERE id = %(id)s
