-- add --
INSERT INTO blobs SELECT digest, size, nullif(content, '')
FROM unnest(%(digests)b::bytea[], %(sizes)s::bigint[], %(contents)b::bytea[]) AS new (digest, size, content)
ON CONFLICT DO NOTHING

-- content --
SELECT content FROM blobs WHERE digest = %(digest)s

-- files --
SELECT digest FROM blobs WHERE content IS NULL

-- any_files --
SELECT EXISTS ({blobs.files}) OR EXISTS (TABLE condemned)

-- absent --
SELECT unnest(%(digests)s::bytea[])
EXCEPT SELECT digest FROM blobs WHERE digest = ANY(%(digests)s::bytea[]) AND content IS NULL
EXCEPT SELECT digest FROM condemned WHERE digest = ANY(%(digests)s::bytea[])

-- take_erased --
DELETE FROM condemned WHERE digest IN (SELECT digest FROM condemned LIMIT 100) RETURNING digest

-- installation --
SELECT id::text FROM installation
