-- load --
-- A short document comes from its parsed text.
SELECT m.rendition_id AS parsed_text, i.origin, a.downloaders IS NULL AS may_copy, coalesce(p.start, 0) AS start, p.blocks,
    coalesce((SELECT max(number) FROM document_parts WHERE unit_id = u.id), 1) AS parts, n.text,
    {parsed.newest_outline} AS outline,
    ARRAY(SELECT ARRAY[lower(span), upper(span)] FROM cuts WHERE unit_id = u.id) AS cuts, {descriptions.shown} AS descriptions
FROM ({access.readable}) u JOIN unit_items m ON m.unit_id = u.id JOIN items i ON i.id = m.item_id
JOIN audiences a ON a.id = i.audience_id
LEFT JOIN document_parts p ON p.unit_id = u.id AND p.number = %(part)s
LEFT JOIN renditions n ON n.id = m.rendition_id AND p.unit_id IS NULL
WHERE u.id = %(unit)s

-- parts_with --
SELECT wanted.key, min(p.number) AS number FROM {wiki_reader.wanted}
JOIN document_parts p ON p.unit_id = %(unit)s AND wanted.key = ANY(p.anchors) GROUP BY 1

-- drop_parts --
DELETE FROM document_parts WHERE unit_id = ANY(%(units)s::bigint[])

-- copy_parts --
COPY document_parts (unit_id, number, start, anchors, blocks) FROM STDIN
