-- wanted --
-- Each text with the embedder that it is for: the endpoint's if there is one and the text may go there.
SELECT b.digest, CASE WHEN %(remote)s::text IS NOT NULL AND u.until IS NULL AND {access.may_leave}
    THEN %(remote)s::text ELSE %(local)s::text END AS model
FROM probes b JOIN passages p ON p.id = b.passage_id JOIN units u ON u.id = p.unit_id JOIN items i ON i.id = u.item_id

-- waiting --
SELECT DISTINCT digest, model FROM ({embeddings.wanted}) w
WHERE NOT EXISTS (SELECT FROM embeddings WHERE digest = w.digest AND model = w.model)

-- texts --
SELECT DISTINCT ON (digest) digest, text FROM probes WHERE digest = ANY(%(digests)s::bytea[])

-- add --
INSERT INTO embeddings
SELECT digest, %(model)s, vector::vector FROM unnest(%(digests)s::bytea[], %(vectors)s::text[]) AS new (digest, vector)
ON CONFLICT DO NOTHING

-- drop_resized --
-- A server may put another model behind the same name.
DELETE FROM embeddings WHERE model = %(model)s AND vector_dims(vector) <> %(dimensions)s

-- drop_one_resized --
DELETE FROM embeddings
WHERE (digest, model) = (SELECT digest, model FROM embeddings WHERE model = %(model)s LIMIT 1)
    AND vector_dims(vector) <> %(dimensions)s

-- drop_unused --
-- A vector tells much about its text, so it leaves with it.
DELETE FROM embeddings e WHERE NOT EXISTS (SELECT FROM probes WHERE digest = e.digest)

-- drop_replaced --
-- Only once nothing waits. Without an endpoint, its vectors stay: the setting may just be missing from one shell.
DELETE FROM embeddings e
WHERE NOT EXISTS (SELECT FROM ({embeddings.wanted}) w WHERE w.digest = e.digest AND w.model = e.model)
