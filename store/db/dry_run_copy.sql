-- isolate --
-- The dry run's locks get names of their own, so that it neither waits for other work nor holds it up.
SELECT set_config('bible.lock_suffix', ':' || pg_backend_pid(), false), set_config('temp_buffers', '256MB', false),
    set_config('statement_timeout', '0', false), set_config('search_path', 'pg_temp, ' || current_setting('search_path'), false)

-- steps --
-- Statements that copy each table and view as a temporary one of the same name, which then hides the real one.
-- Definitions are in their "pretty" form because that names no schema.
WITH own AS (SELECT oid, relname, format('%%I.%%I', current_schema(), relname) AS original FROM ({dumps.own}) t)
SELECT statement FROM (
    SELECT 1 AS step_order, oid, format('CREATE TEMP TABLE %%I (LIKE %%s INCLUDING ALL EXCLUDING INDEXES EXCLUDING STATISTICS)',
        relname, original) AS statement FROM own
    UNION ALL
    SELECT 2, oid, format('INSERT INTO pg_temp.%%I (%%s) OVERRIDING SYSTEM VALUE SELECT %%2$s FROM %%s', relname, columns, original)
    FROM own, LATERAL (
        SELECT string_agg(quote_ident(attname), ', ') AS columns FROM pg_attribute
        WHERE attrelid = own.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '') listed
    WHERE relname <> ALL(%(empty)s::text[])
    UNION ALL
    -- A sequence ignores snapshots, so by now it is at least as far as the copied rows.
    SELECT 3, oid, format('SELECT setval(pg_get_serial_sequence(%%L, %%L), pg_sequence_last_value(%%L))',
        'pg_temp.' || quote_ident(relname), attname, pg_get_serial_sequence(original, attname))
    FROM own JOIN pg_attribute ON attrelid = oid AND attidentity <> '' AND NOT attisdropped
    UNION ALL
    SELECT CASE contype WHEN 'f' THEN 6 ELSE 4 END, c.oid, format('ALTER TABLE pg_temp.%%I ADD CONSTRAINT %%I %%s %%s',
        relname, conname, pg_get_constraintdef(c.oid, true), CASE contype WHEN 'f' THEN 'NOT VALID' END)
    FROM own JOIN pg_constraint c ON conrelid = own.oid AND contype IN ('p', 'u', 'x', 'f')
    UNION ALL
    SELECT 5, indexrelid, pg_get_indexdef(indexrelid, 0, true)
    FROM own JOIN pg_index ON indrelid = own.oid JOIN pg_class i ON i.oid = indexrelid JOIN pg_am am ON am.oid = i.relam
    WHERE amname <> 'hnsw' AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND conrelid = own.oid AND contype <> 'f')
    UNION ALL
    SELECT 7, t.oid, pg_get_triggerdef(t.oid, true) FROM own JOIN pg_trigger t ON tgrelid = own.oid AND NOT tgisinternal
    UNION ALL
    SELECT 8, oid, format('CREATE TEMP VIEW %%I AS %%s', relname, pg_get_viewdef(oid, true)) FROM pg_class
    WHERE relkind = 'v' AND relname = ANY(%(views)s::text[]) AND pg_table_is_visible(oid)
    UNION ALL
    SELECT 9, oid, format('ANALYZE pg_temp.%%I', relname) FROM own
) steps ORDER BY step_order, oid

-- seal --
-- After this, the connection can write only to temporary tables.
SET default_transaction_read_only = on

-- discard --
-- A pooler may hand this session on.
DISCARD ALL
