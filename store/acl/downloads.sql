-- allowed --
SELECT a.downloaders IS NULL OR EXISTS (
    SELECT FROM ({access.in_force}) g
    WHERE audience_id = a.id AND principal = ANY(a.downloaders) AND principal = ANY(%(principals)s::text[]))
FROM items i JOIN audiences a ON a.id = i.audience_id WHERE i.public_id = %(item)s
