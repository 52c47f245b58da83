-- own --
SELECT oid, relname::text FROM pg_class
WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) AND relkind = 'r'
    AND relname = ANY(%(made)s::text[])

-- tables --
SELECT relname AS name, ARRAY(
    SELECT attname::text FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    ORDER BY attnum) AS columns
FROM ({dumps.own}) t ORDER BY 1

-- sequences --
SELECT s.relname::text AS name, pg_sequence_last_value(s.oid) AS last
FROM pg_class s JOIN pg_depend d ON d.objid = s.oid AND d.classid = 'pg_class'::regclass JOIN ({dumps.own}) t ON t.oid = d.refobjid
WHERE s.relkind = 'S' AND CASE WHEN s.relkind = 'S' THEN pg_sequence_last_value(s.oid) IS NOT NULL END

-- set_sequences --
SELECT setval(quote_ident(name)::regclass, last) FROM unnest(%(names)s::text[], %(values)s::bigint[]) AS given (name, last)

-- has_tables --
SELECT to_regclass('revision_contents') IS NOT NULL

-- has_data --
SELECT EXISTS (TABLE sources) OR EXISTS (TABLE people) OR EXISTS (TABLE revisions) OR EXISTS (TABLE holds)
    OR EXISTS (TABLE schema_versions) OR EXISTS (TABLE remotes) OR (SELECT count(*) > 1 FROM teams)

-- configure_transaction --
SELECT set_config('statement_timeout', '0', true), set_config('idle_in_transaction_session_timeout', '0', true),
    set_config('extra_float_digits', '1', true), set_config('datestyle', 'ISO', true),
    set_config('maintenance_work_mem', '256MB', true), set_config('max_parallel_maintenance_workers', '0', true)

-- constraints --
SELECT remove, restore FROM (
    SELECT 1 AS phase, format('ALTER TABLE %%I DROP CONSTRAINT %%I', relname, conname) AS remove,
        format('ALTER TABLE %%I ADD CONSTRAINT %%I %%s', relname, conname, pg_get_constraintdef(c.oid)) AS restore
    FROM ({dumps.own}) t JOIN pg_constraint c ON c.conrelid = t.oid AND c.contype = 'f'
    UNION ALL
    SELECT 2, format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM ({dumps.own}) t JOIN pg_index ON indrelid = t.oid AND NOT indisunique
    UNION ALL
    SELECT 3, format('ALTER TABLE %%I DISABLE TRIGGER USER', relname), format('ALTER TABLE %%I ENABLE TRIGGER USER', relname)
    FROM ({dumps.own}) t
) steps ORDER BY phase
