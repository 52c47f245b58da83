-- read_under_other_settings --
SELECT bool_and(reading IS DISTINCT FROM %(reading)s::text) FROM units WHERE reading IS NOT NULL AND until IS NULL

-- mark_all_outdated --
-- A document or thread without a digest counts as changed, and is replaced. Every item is counted again for the log.
WITH units_ AS (UPDATE units SET digest = NULL WHERE until IS NULL),
    past_ AS (UPDATE units SET unscreened = true WHERE until IS NOT NULL),
    items_ AS (UPDATE items SET pending = true, failure = NULL WHERE head_id IS NOT NULL),
    pages_ AS (DELETE FROM pages), prose_ AS (DELETE FROM prose), echoes_ AS (DELETE FROM echoes),
    counts_ AS (DELETE FROM log_counts)
INSERT INTO moves SELECT team_id, id, audience_id, head_id, kind <> 'file' OR NOT live FROM items WHERE team_id IS NOT NULL

-- drop_local_embeddings --
WITH other AS (UPDATE pipeline SET embedder = NULL)
DELETE FROM embeddings WHERE NOT starts_with(model, %(paid)s)
