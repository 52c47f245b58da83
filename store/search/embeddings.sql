-- wanted --
-- Each text with the embedder that it is for: the endpoint's if there is one and the text may go there.
SELECT b.digest, CASE WHEN %(remote)s::text IS NOT NULL AND u.until IS NULL AND {access.may_leave}
    THEN %(remote)s::text ELSE %(local)s::text END AS model
FROM probes b JOIN passages p ON p.id = b.passage_id JOIN units u ON u.id = p.unit_id JOIN items i ON i.id = u.item_id

-- waiting --
SELECT DISTINCT digest, model FROM ({embeddings.wanted}) w
WHERE NOT EXISTS (SELECT FROM embeddings WHERE digest = w.digest AND model = w.model)

-- waiting_for_model --
SELECT digest FROM ({embeddings.waiting}) w WHERE model = %(model)s

-- track_changes --
-- If the embedder is not the one that was used last, every text counts as changed.
WITH other AS (UPDATE pipeline SET embedder = %(model)s WHERE embedder IS DISTINCT FROM %(model)s RETURNING 1)
INSERT INTO changed_probes (digest) SELECT digest FROM probes WHERE EXISTS (TABLE other)

-- count_changes --
SELECT count(*) FROM changed_probes

-- changes --
SELECT c.id, c.digest, (SELECT text FROM probes WHERE digest = c.digest LIMIT 1),
    EXISTS (SELECT FROM embeddings WHERE digest = c.digest AND model = %(model)s) AS embedded
FROM changed_probes c WHERE c.id > %(after)s ORDER BY c.id LIMIT %(limit)s

-- clear_changes --
WITH seen AS (DELETE FROM changed_probes WHERE id = ANY(%(ids)s::bigint[]))
{embeddings.drop_unused_among}

-- stop_tracking_changes --
-- What goes to an endpoint also depends on permissions, so with an endpoint every text is looked at in every build.
WITH other AS (UPDATE pipeline SET embedder = NULL WHERE embedder IS NOT NULL)
DELETE FROM changed_probes c WHERE EXISTS (SELECT FROM probes WHERE digest = c.digest)

-- texts --
SELECT DISTINCT ON (digest) digest, text FROM probes WHERE digest = ANY(%(digests)s::bytea[])

-- add --
INSERT INTO embeddings
SELECT digest, %(model)s, vector FROM unnest(%(digests)s::bytea[], %(vectors)b::halfvec[]) AS new (digest, vector)
WHERE EXISTS (SELECT FROM probes WHERE digest = new.digest)
ON CONFLICT DO NOTHING

-- drop_resized --
-- A server may put another model behind the same name.
DELETE FROM embeddings WHERE model = %(model)s AND vector_dims(vector) <> %(dimensions)s

-- drop_one_resized --
DELETE FROM embeddings
WHERE (digest, model) = (SELECT digest, model FROM embeddings WHERE model = %(model)s LIMIT 1)
    AND vector_dims(vector) <> %(dimensions)s

-- drop_unused --
-- A vector reveals much about its text, so it is deleted with the text.
WITH gone AS (DELETE FROM changed_probes c WHERE NOT EXISTS (SELECT FROM probes WHERE digest = c.digest) RETURNING digest)
DELETE FROM embeddings WHERE digest = ANY(ARRAY(TABLE gone))

-- sweep --
WITH noted AS (DELETE FROM changed_probes c WHERE NOT EXISTS (SELECT FROM probes WHERE digest = c.digest))
DELETE FROM embeddings e WHERE NOT EXISTS (SELECT FROM probes WHERE digest = e.digest)

-- drop_unused_among --
-- A text may have gone while it was being embedded.
DELETE FROM embeddings e WHERE digest = ANY(%(digests)s::bytea[]) AND NOT EXISTS (SELECT FROM probes WHERE digest = e.digest)

-- drop_replaced --
-- Run only when no text waits. If no endpoint is set, its vectors stay: the setting may just be missing from one shell.
DELETE FROM embeddings e
WHERE NOT EXISTS (SELECT FROM ({embeddings.wanted}) w WHERE w.digest = e.digest AND w.model = e.model)
