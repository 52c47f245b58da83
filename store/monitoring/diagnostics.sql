-- server --
SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('server_encoding') AS encoding,
    pg_is_in_recovery() AS is_standby,
    (SELECT extversion FROM pg_extension WHERE extname = 'vector') AS pgvector_installed,
    offer.version AS pgvector_available, r.rolsuper OR coalesce(offer.trusted, false) AS may_install,
    has_database_privilege(current_database(), 'CREATE')
        AND coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AS may_create,
    to_regclass('migrations') IS NOT NULL AS has_migrations_table
FROM pg_roles r LEFT JOIN (
    SELECT v.version, v.trusted FROM pg_available_extensions e
    JOIN pg_available_extension_versions v ON (v.name, v.version) = (e.name, e.default_version) WHERE e.name = 'vector'
) offer ON true
WHERE r.rolname = current_user

-- erasures --
SELECT e.id, extract(epoch FROM now() - a.at)::float8 AS age_seconds
FROM erasures e JOIN audit a ON a.id = e.audit_id WHERE e.finished_at IS NULL ORDER BY e.id

-- connection_limit --
-- The tightest limit, not counting this connection. Superusers are bound by the server's alone.
SELECT name, maximum - taken + 1 AS free FROM pg_roles r, pg_database d, LATERAL (VALUES
    ('max_connections', current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int,
        (SELECT sum(numbackends) FROM pg_stat_database)),
    ('the role''s CONNECTION LIMIT', r.rolconnlimit, (SELECT count(*) FROM pg_stat_activity WHERE usesysid = r.oid)),
    ('the database''s CONNECTION LIMIT', d.datconnlimit, (SELECT count(*) FROM pg_stat_activity WHERE datid = d.oid))
) AS limits (name, maximum, taken)
WHERE r.rolname = session_user AND d.datname = current_database() AND maximum >= 0
    AND (name = 'max_connections' OR NOT r.rolsuper)
ORDER BY free LIMIT 1
