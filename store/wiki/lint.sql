-- add_pass --
WITH taken AS (DELETE FROM query_counts WHERE team_id = %(team)s RETURNING action, count)
INSERT INTO lint_passes (team_id, pages, faults, fixed, queries)
SELECT %(team)s, %(pages)s, %(faults)s, %(fixed)s, coalesce(jsonb_object_agg(action, count), '{}') FROM taken

-- set_old_before --
-- Also marks as stale the pages whose statements became old, or stopped being old after a change to the schema.
WITH moved AS (
    SELECT least(coalesce(old_before, '-infinity'), %(day)s) AS first, greatest(old_before, %(day)s) AS last
    FROM teams WHERE id = %(team)s
), marked AS (
    INSERT INTO stale_keys SELECT team_id, keys FROM units u, moved WHERE team_id = %(team)s AND until IS NULL AND EXISTS (
        SELECT FROM claims WHERE unit_id = u.id AND coalesce(said, stated) >= first AND coalesce(said, stated) < last)
)
UPDATE teams SET old_before = %(day)s WHERE id = %(team)s

-- add_link --
INSERT INTO added_links VALUES (%(team)s, %(key)s, %(target)s) ON CONFLICT DO NOTHING

-- merge --
INSERT INTO merges (team_id, key, item, into_key, into_item) VALUES (%(team)s, %(key)s, %(item)s, %(into_key)s, %(into_item)s)

-- unmerge --
DELETE FROM merges WHERE id = %(id)s

-- forget_unused --
-- A key contains a name, so it must not outlive the last item that had it.
WITH used AS (SELECT DISTINCT unnest(keys) AS key FROM units),
    unlinked AS (DELETE FROM added_links WHERE key NOT IN (TABLE used) OR target NOT IN (TABLE used))
DELETE FROM merges WHERE key NOT IN (TABLE used) OR into_key NOT IN (TABLE used)

-- can_read_repo --
SELECT NOT EXISTS (SELECT FROM team_audiences WHERE team_id = %(team)s AND audience_id NOT IN ({access.audiences}))

-- recurring_names --
SELECT key, mode() WITHIN GROUP (ORDER BY name) AS name, count(DISTINCT unit_id) AS sources FROM (
    SELECT unit_id, key, name FROM mentions WHERE named AND weight > 0 AND standing IN ('open', 'approved')
    UNION ALL
    SELECT unit_id, key, record->>'name' FROM entities e WHERE record->>'type' <> 'person' AND {wiki_reader.has_claim}
) AS named
WHERE unit_id IN (SELECT id FROM ({access.readable}) u) AND key NOT IN (
    SELECT key FROM mentions m JOIN ({access.readable}) u ON u.id = m.unit_id WHERE voice = 'person')
GROUP BY key HAVING count(DISTINCT unit_id) >= %(least)s ORDER BY 3 DESC, 1

-- mark_stale --
INSERT INTO stale_keys VALUES (%(team)s, %(keys)s)
