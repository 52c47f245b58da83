-- configure --
-- JIT is off because compiling a plan takes longer than any of these queries runs.
SELECT set_config('jit', 'off', false), set_config('timezone', 'UTC', false),
    set_config('random_page_cost', '1.1', false), set_config('search_path', current_setting('search_path') || ', queue', false)

-- snapshot --
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY

-- now --
SELECT clock_timestamp()

-- is_locked --
SELECT EXISTS (
    SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted AND objid = hashtext(%(name)s)::oid
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))

-- lock_key --
-- Only a dry run sets the suffix.
hashtext(concat(%(name)s::text, current_setting('bible.lock_suffix', true)))

-- try_lock --
SELECT pg_try_advisory_lock({session.lock_key})

-- lock --
SELECT pg_advisory_lock({session.lock_key})

-- unlock --
SELECT pg_advisory_unlock({session.lock_key})

-- lock_transaction --
SELECT pg_advisory_xact_lock({session.lock_key})

-- applied --
SELECT number FROM migrations

-- analyze --
ANALYZE (SKIP_LOCKED) items, holdings, renditions, grants, units, subjects, claims, mentions, passages, keywords, probes, team_audiences,
    entities, links, version_marks, definitions, page_index, contributions

-- ping --
SELECT true

-- repeatable_read --
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ

-- discard_plans --
-- Foreign keys keep their plans, and one made for a small table reads all of it for each new row.
DISCARD PLANS
