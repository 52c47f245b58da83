-- configure --
-- Compiling a plan takes longer than any of these queries runs.
SELECT set_config('jit', 'off', false), set_config('timezone', 'UTC', false),
    set_config('random_page_cost', '1.1', false)

-- snapshot --
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY

-- try_lock --
SELECT pg_try_advisory_lock(hashtext(%(name)s))

-- lock --
SELECT pg_advisory_lock(hashtext(%(name)s))

-- unlock --
SELECT pg_advisory_unlock(hashtext(%(name)s))

-- lock_transaction --
SELECT pg_advisory_xact_lock(hashtext(%(name)s))

-- create_ledger --
CREATE TABLE IF NOT EXISTS migrations (
    number integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
)

-- applied --
SELECT number FROM migrations

-- record_migration --
INSERT INTO migrations (number) VALUES (%(number)s)

-- analyze --
ANALYZE items, grants, units, subjects, claims, mentions, passages, postings, probes, team_audiences,
    entities, links

-- ping --
SELECT true
