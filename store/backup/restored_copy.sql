-- begin --
WITH earlier AS (DELETE FROM restored_copy)
INSERT INTO restored_copy VALUES (%(backup_at)s, ARRAY(SELECT url FROM remotes ORDER BY url), %(ledger)s)

-- note_ledger --
UPDATE restored_copy SET ledger = %(ledger)s

-- ledger --
SELECT ledger FROM restored_copy

-- state --
SELECT backup_at, ARRAY(SELECT url FROM remotes WHERE url = ANY(paused_remotes) ORDER BY url) AS paused_remotes
FROM restored_copy

-- paused_remotes --
SELECT unnest(paused_remotes) FROM restored_copy

-- resume_remote --
UPDATE restored_copy SET paused_remotes = array_remove(paused_remotes, %(url)s)

-- end --
DELETE FROM restored_copy
