-- by_id --
SELECT id FROM items WHERE public_id = %(id)s AND key <> ''

-- by_link --
SELECT DISTINCT item_id FROM ({erasure.versions}) v
WHERE about->>'url' = %(url)s OR (%(ending)s::text IS NOT NULL AND right(about->>'key', length(%(ending)s)) = %(ending)s)

-- by_public_ids --
SELECT id FROM items WHERE public_id = ANY(%(ids)s::text[])
