-- hide --
INSERT INTO hidden VALUES (%(item)s) ON CONFLICT DO NOTHING

-- unhide --
DELETE FROM hidden WHERE public_id = %(item)s

-- hidden --
SELECT d.public_id AS id, d.at, held.path, held.audience FROM hidden d
LEFT JOIN LATERAL (
    SELECT c.about->>'path' AS path, a.key AS audience
    FROM items i JOIN holdings h ON h.item_id = i.id JOIN revision_contents c ON c.revision_id = h.revision_id
    JOIN sources s ON s.id = h.source_id AND s.removed_at IS NULL JOIN audiences a ON a.id = h.audience_id
    WHERE i.public_id = d.public_id LIMIT 1
) held ON true
ORDER BY d.at
