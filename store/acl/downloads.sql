-- allowed --
SELECT a.downloaders IS NULL OR EXISTS (
    SELECT FROM ({access.in_force}) g
    WHERE audience_id = a.id AND principal = ANY(a.downloaders) AND principal = ANY(%(principals)s::text[]))
FROM items i JOIN audiences a ON a.id = i.audience_id WHERE i.public_id = %(item)s

-- original --
SELECT c.blob, c.about, i.kind, n.text, n.redactions, n.outline ? 'has_hidden' AS has_hidden, r.number AS revision
FROM items i
JOIN revisions r ON r.id = i.head_id
JOIN revision_contents c ON c.revision_id = i.head_id
JOIN renditions n ON n.revision_id = i.head_id AND n.error IS NULL
    AND n.parser = (SELECT max(parser) FROM renditions WHERE revision_id = i.head_id)
WHERE i.public_id = %(id)s AND i.audience_id IN ({access.audiences})
    -- Until it has been compiled, it may still be held back.
    AND (NOT i.pending OR i.kind = 'message' OR EXISTS (SELECT FROM units WHERE item_id = i.id AND until IS NULL))
ORDER BY n.id DESC LIMIT 1

-- picture_beside --
SELECT i.public_id AS item, r.number AS revision, c.blob
FROM items document JOIN items i USING (origin)
JOIN revisions r ON r.id = i.head_id JOIN revision_contents c ON c.revision_id = i.head_id
WHERE document.public_id = %(item)s AND c.about->>'path' = %(path)s AND i.live AND NOT i.pending
    AND i.audience_id IN ({access.audiences})
    AND (SELECT redactions = 0 FROM renditions WHERE revision_id = i.head_id ORDER BY parser DESC, id DESC LIMIT 1)
ORDER BY i.id LIMIT 1
