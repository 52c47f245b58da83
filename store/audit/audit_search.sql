-- item --
SELECT id FROM items WHERE public_id = %(id)s

-- entries --
SELECT a.id, a.at, a.action, encode(a.hash, 'hex') AS hash, c.about, t.text
FROM audit a JOIN audit_contents c ON c.audit_id = a.id LEFT JOIN audit_texts t ON t.audit_id = a.id
WHERE (%(before)s::bigint IS NULL OR a.id < %(before)s::bigint)
    AND (%(action)s::text IS NULL OR a.action = %(action)s::text OR starts_with(a.action, %(action)s::text || '.'))
    AND (%(since)s::date IS NULL OR a.at >= %(since)s::date::timestamp AT TIME ZONE 'UTC')
    AND (%(until)s::date IS NULL OR a.at < (%(until)s::date + 1)::timestamp AT TIME ZONE 'UTC')
    AND (%(people)s::text[] IS NULL OR ARRAY[c.about->>'actor', c.about->>'as', c.about->>'email'] && %(people)s::text[])
    AND ((%(item)s::bigint IS NULL AND %(sources)s::bigint[] IS NULL)
        OR EXISTS (SELECT FROM revisions WHERE id = ANY(numbers(c.about->'shown')) AND item_id IN ({audit_search.filtered_items}))
        OR EXISTS (SELECT FROM items WHERE public_id = c.about->>'item' AND id IN ({audit_search.filtered_items}))
        OR a.id IN (SELECT audit_id FROM erasures e, unnest(e.items) AS item WHERE item IN ({audit_search.filtered_items}))
        OR (%(item)s::bigint IS NULL AND c.about->>'source' = ANY(%(sources)s::bigint[]::text[])))
ORDER BY a.id DESC LIMIT %(limit)s

-- public_ids --
SELECT public_id FROM items WHERE id IN ({audit_search.filtered_items})

-- filtered_items --
SELECT id FROM items WHERE (%(item)s::bigint IS NULL OR id = %(item)s::bigint)
    AND (%(sources)s::bigint[] IS NULL OR id IN (SELECT item_id FROM sightings WHERE source_id = ANY(%(sources)s::bigint[])))

-- page_keys --
SELECT u.team_id, array_agg(DISTINCT key) AS keys FROM units u, unnest(u.keys) AS key
WHERE u.until IS NULL AND u.id IN (SELECT unit_id FROM unit_items WHERE item_id IN (
    {audit_search.filtered_items} UNION SELECT anchor_id FROM items WHERE id IN ({audit_search.filtered_items})))
GROUP BY 1 ORDER BY 1

-- shown_revisions --
-- An old revision's path may be shown only if the item still has that path.
SELECT r.id, i.public_id AS item, r.number, i.kind, c.about->>'path' AS path,
    i.live AND i.audience_id IN ({access.audiences}) AND c.about->>'path' = head.about->>'path' AS readable
FROM revisions r JOIN items i ON i.id = r.item_id LEFT JOIN revision_contents c ON c.revision_id = r.id
LEFT JOIN revision_contents head ON head.revision_id = i.head_id
WHERE r.id = ANY(%(revisions)s::bigint[])

-- saved_answers --
SELECT team_id, record::text FROM saved_answers
WHERE renditions && ARRAY(SELECT rendition_id FROM ({access.items_of}) i WHERE id IN ({audit_search.filtered_items})) ORDER BY at
