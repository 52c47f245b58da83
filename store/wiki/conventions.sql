-- current --
SELECT files FROM schema_versions WHERE team_id IS NOT DISTINCT FROM %(team)s::bigint ORDER BY id DESC LIMIT 1

-- add --
INSERT INTO schema_versions (team_id, files) VALUES (%(team)s, %(files)s) RETURNING id

-- outdate --
INSERT INTO stale_keys SELECT team_id, array_agg(key) FROM pages GROUP BY team_id
