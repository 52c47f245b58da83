-- unlinked --
SELECT id, team_id AS team, audience_id AS acl, {links.is_open} AS is_open, arrival
FROM ({access.sendable}) u WHERE NOT linked ORDER BY team_id, arrival

-- is_open --
-- Whether all employees can read unit u.
u.audience_id IN (SELECT audience_id FROM ({access.in_force}) g WHERE principal = ANY(%(all)s::text[]))

-- earlier --
-- The units that a unit is compared with, in groups whose candidates cannot displace each other. Each ACL is a group,
-- except that the other ACLs that all employees can read share group 0.
SELECT u.id, u.arrival, CASE WHEN u.audience_id <> %(audience)s AND {links.is_open} THEN 0 ELSE u.audience_id END AS acl_group
FROM ({access.sendable}) u WHERE u.team_id = %(team)s AND u.arrival < %(arrival)s

-- entities --
SELECT unit_id, position, record::text FROM entities WHERE unit_id = ANY(%(units)s::bigint[]) ORDER BY unit_id, position

-- merge_candidates --
-- Earlier entities with a similar name. Of those with one name, type and ACL group, the first and the last.
SELECT unit_id, position, record::text, acl_group FROM (
    SELECT e.*, u.arrival, u.acl_group, row_number() OVER alike AS place, lead(true) OVER alike AS followed
    FROM entities e JOIN ({links.earlier}) u ON u.id = e.unit_id
    WHERE e.handles && %(handles)s::text[]
    WINDOW alike AS (PARTITION BY e.keys, e.record->>'type', u.acl_group ORDER BY u.arrival, e.position)
) AS found
WHERE place = 1 OR followed IS NULL ORDER BY arrival, position

-- claims --
SELECT position, record::text FROM claims WHERE unit_id = %(unit)s AND vector IS NOT NULL ORDER BY position

-- neighbours --
-- For each claim of the unit, the nearest earlier ones in each ACL group. Signs are compared first, which is cheap.
WITH others AS MATERIALIZED (
    SELECT c.unit_id, c.position, c.signs, c.said IS NULL AS in_document, u.arrival, u.acl_group
    FROM claims c JOIN ({links.earlier}) u ON u.id = c.unit_id WHERE c.signs IS NOT NULL
), likely AS MATERIALIZED (
    SELECT own.position AS own, o.unit_id, o.position, o.in_document, o.arrival, o.acl_group,
        (SELECT -(own.vector <#> vector) FROM claims WHERE (unit_id, position) = (o.unit_id, o.position)) AS similarity
    FROM claims own JOIN others o ON own.signs <~> o.signs <= %(signs)s
    WHERE own.unit_id = %(unit)s
)
{links.nearest}

-- of_subjects --
WITH filed AS (SELECT * FROM jsonb_to_recordset(%(filed)s::jsonb) AS filed (keys text[], positions integer[])),
named AS MATERIALIZED (
    -- A subject's other names count in the group that gives them, and in every group if the unit's own ACL does.
    SELECT keys AS own_keys, positions, keys, %(audience)s::bigint AS acl_group FROM filed
    UNION
    SELECT f.keys, f.positions, e.keys, u.acl_group
    FROM filed f JOIN entities e ON e.keys && f.keys AND e.record ? 'former' JOIN ({links.earlier}) u ON u.id = e.unit_id
), sources AS (
    SELECT *, dense_rank() OVER (PARTITION BY own_keys, acl_group ORDER BY record ? 'main' DESC, arrival DESC) AS place FROM (
        SELECT DISTINCT n.own_keys, n.positions, e.unit_id, e.record, u.arrival, u.acl_group
        FROM named n JOIN entities e ON e.keys && n.keys
        JOIN ({links.earlier} UNION ALL SELECT %(unit)s::bigint, %(arrival)s::bigint, %(audience)s::bigint) u ON u.id = e.unit_id
        WHERE n.acl_group IN (u.acl_group, %(audience)s)
    ) AS found
), likely AS (
    SELECT DISTINCT own.position AS own, c.unit_id, c.position, c.said IS NULL AS in_document, s.arrival, s.acl_group,
        -(own.vector <#> c.vector) AS similarity
    FROM sources s CROSS JOIN jsonb_array_elements(s.record->'placements') AS spot
    JOIN claims c ON (c.unit_id, c.position) = (s.unit_id, (spot->'position')::integer)
    JOIN claims own ON own.unit_id = %(unit)s AND own.position = ANY(s.positions)
    WHERE s.place <= %(latest)s AND (s.unit_id <> %(unit)s OR (c.said IS NOT NULL AND c.position < own.position))
)
{links.nearest}

-- nearest --
SELECT n.own, n.unit_id, n.position, n.acl_group, n.similarity, c.record::text FROM (
    SELECT *, row_number() OVER (
        PARTITION BY own, acl_group, in_document, unit_id = %(unit)s ORDER BY similarity DESC, arrival DESC, position) AS place
    FROM likely WHERE similarity >= %(least)s
) n JOIN claims c USING (unit_id, position) WHERE place <= %(most)s ORDER BY n.own, n.acl_group, n.in_document, n.place, n.arrival

-- of_units --
SELECT * FROM links WHERE one_unit = ANY(%(units)s::bigint[]) OR other_unit = ANY(%(units)s::bigint[])

-- restore --
INSERT INTO links SELECT * FROM jsonb_populate_recordset(NULL::links, %(rows)s::jsonb) AS saved
WHERE EXISTS (SELECT FROM units WHERE id = one_unit) AND EXISTS (SELECT FROM units WHERE id = other_unit)

-- drop_links --
-- Those to a retired unit stay, for questions about the past.
DELETE FROM links l USING units u WHERE l.one_unit = %(unit)s AND u.id = l.other_unit AND u.until IS NULL

-- add_links --
INSERT INTO links SELECT kind, %(unit)s, own, unit, position, relation, pooled
FROM unnest(%(kinds)s::text[], %(owns)s::int[], %(units)s::bigint[], %(positions)s::int[], %(relations)s::text[],
    %(pooled)s::boolean[]) AS new (kind, own, unit, position, relation, pooled)
ON CONFLICT DO NOTHING

-- mark_linked --
UPDATE units SET linked = true, setback = NULL WHERE id = %(unit)s
