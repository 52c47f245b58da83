-- open_items --
SELECT count(*) FROM items WHERE public_id = ANY(%(items)s::text[]) AND live AND audience_id IN ({access.audiences})

-- conversations --
SELECT u.id FROM ({access.readable}) u JOIN units whole ON whole.id = u.id JOIN items i ON i.id = whole.item_id
WHERE i.kind = 'message' AND EXISTS (SELECT FROM claims WHERE unit_id = u.id)
    AND EXISTS (
        SELECT FROM passages p, jsonb_array_elements(p.record->'pieces') AS piece
        WHERE p.unit_id = u.id AND piece->>'quote' LIKE '%%?%%')
ORDER BY i.ts, i.public_id

-- chat_passages --
-- Passages lack whatever review has withheld.
SELECT p.unit_id, p.record::text, EXISTS (
        SELECT FROM unit_items m JOIN items i ON i.id = m.item_id WHERE m.unit_id = u.id AND i.thread <> i.ts
    ) AS threaded
FROM passages p JOIN ({access.readable}) u ON u.id = p.unit_id
WHERE p.unit_id = ANY(%(units)s::bigint[])
