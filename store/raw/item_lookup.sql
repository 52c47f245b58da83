-- by_id --
SELECT id FROM items WHERE public_id = %(id)s AND key <> ''

-- by_link --
SELECT DISTINCT item_id FROM ({erasure.versions}) v
WHERE about->>'url' = %(url)s OR (%(ending)s::text IS NOT NULL AND right(about->>'key', length(%(ending)s)) = %(ending)s)

-- members_by_id --
-- A container is not stored. Its id is the hash of its key, with which its members' keys begin.
SELECT id FROM items WHERE kind = 'file' AND substr(right(key, 33), 1, 1) = '/' AND NOT starts_with(key, 'file:')
    AND left(encode(sha256(convert_to(left(key, -33), 'UTF8')), 'hex'), 32) = %(id)s

-- members_by_link --
SELECT DISTINCT item_id FROM ({erasure.versions}) v
WHERE starts_with(about->>'url', %(url)s || '#/') OR starts_with(about->>'key', %(key)s::text || '/')

-- by_public_ids --
SELECT id FROM items WHERE public_id = ANY(%(ids)s::text[])
