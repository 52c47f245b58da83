-- rules --
SELECT t.name AS team, r.type FROM draft_rules r LEFT JOIN teams t ON t.id = r.team_id ORDER BY 1, 2

-- add_rule --
INSERT INTO draft_rules VALUES (%(team)s, %(type)s) ON CONFLICT DO NOTHING

-- drop_rule --
DELETE FROM draft_rules WHERE (team_id, type) IS NOT DISTINCT FROM (%(team)s::bigint, %(type)s::text)

-- mark_units --
WITH marked AS (
    UPDATE units SET unscreened = true WHERE %(team)s::bigint IS NULL OR team_id = %(team)s::bigint RETURNING team_id, keys)
INSERT INTO stale_keys TABLE marked

-- count_waiting --
SELECT count(*) FROM ({access.readable}) u JOIN units own USING (id) WHERE own.unscreened
