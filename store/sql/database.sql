-- configure --
-- Compiling a plan takes longer than any of these queries runs.
SELECT set_config('jit', 'off', false), set_config('timezone', 'UTC', false),
    set_config('random_page_cost', '1.1', false), set_config('search_path', current_setting('search_path') || ', queue', false)

-- snapshot --
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY

-- steady --
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ

-- now --
SELECT clock_timestamp()

-- is_locked --
SELECT EXISTS (
    SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted AND objid = hashtext(%(name)s)::oid
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))

-- lead --
SELECT CASE WHEN EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) THEN true
    ELSE pg_try_advisory_lock(hashtext(%(name)s)) END

-- lock_key --
-- Only a dry run sets the suffix.
hashtext(concat(%(name)s::text, current_setting('bible.lock_suffix', true)))

-- try_lock --
SELECT pg_try_advisory_lock({database.lock_key})

-- lock --
SELECT pg_advisory_lock({database.lock_key})

-- unlock --
SELECT pg_advisory_unlock({database.lock_key})

-- lock_transaction --
SELECT pg_advisory_xact_lock({database.lock_key})

-- create_ledger --
CREATE TABLE IF NOT EXISTS migrations (
    number integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE IF NOT EXISTS queue_version (version text NOT NULL)

-- queue_version --
SELECT version FROM queue_version

-- create_queue --
DELETE FROM queue_version;
DROP SCHEMA IF EXISTS queue CASCADE;
CREATE SCHEMA queue;
SELECT set_config('search_path', 'queue, ' || current_setting('search_path'), true);

-- search_path --
SHOW search_path

-- set_search_path --
SELECT set_config('search_path', %(path)s, true)

-- record_queue --
INSERT INTO queue_version VALUES (%(version)s)

-- applied --
SELECT number FROM migrations

-- record_migration --
INSERT INTO migrations (number) VALUES (%(number)s)

-- analyze --
ANALYZE (SKIP_LOCKED) items, holdings, renditions, grants, units, subjects, claims, mentions, passages, keywords, probes, team_audiences,
    entities, links

-- replan --
-- Foreign keys keep their plans, and one made for a small table reads all of it for each new row.
DISCARD PLANS

-- ping --
SELECT true

-- session --
SELECT pg_backend_pid()

-- pin --
-- It changes nothing, but some proxies give a client a session of its own from its first SET, and those are safe.
SET cursor_tuple_fraction TO DEFAULT
