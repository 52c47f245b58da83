-- read_under_other_settings --
SELECT bool_and(reading IS DISTINCT FROM %(reading)s::text) FROM units u
WHERE reading IS NOT NULL AND until IS NULL AND NOT {readings.is_from_first_release}

-- mark_all_outdated --
-- A document or thread without a digest counts as changed, and is replaced. Every item is counted again for the log.
-- What version 0.1.0 read cannot be made again from its replies, so it stays, unless no model's work is wanted.
WITH units_ AS (UPDATE units u SET digest = NULL WHERE until IS NULL AND (%(without_model)s OR NOT {readings.is_from_first_release})),
    stale_ AS (INSERT INTO stale_keys SELECT team_id, keys FROM units WHERE until IS NULL),
    past_ AS (UPDATE units SET unscreened = true WHERE until IS NOT NULL),
    items_ AS (UPDATE items SET pending = true, failure = NULL WHERE head_id IS NOT NULL),
    pages_ AS (DELETE FROM pages), articles_ AS (DELETE FROM articles WHERE %(without_model)s), echoes_ AS (DELETE FROM echoes),
    counts_ AS (DELETE FROM log_counts)
INSERT INTO moves SELECT team_id, id, audience_id, head_id, kind <> 'file' OR NOT live FROM items WHERE team_id IS NOT NULL

-- drop_local_embeddings --
WITH other AS (UPDATE pipeline SET embedder = NULL)
DELETE FROM embeddings WHERE NOT starts_with(model, %(paid)s)
