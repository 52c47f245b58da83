-- add_pass --
WITH taken AS (DELETE FROM query_counts WHERE team_id = %(team)s RETURNING action, count)
INSERT INTO lint_passes (team_id, pages, faults, fixed, queries, kept)
SELECT %(team)s, %(pages)s, %(faults)s, %(fixed)s, coalesce(jsonb_object_agg(action, count), '{}'), true FROM taken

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

-- last_pass --
SELECT at, pages FROM lint_passes WHERE team_id = %(team)s AND kept ORDER BY id DESC LIMIT 1

-- drop_findings --
DELETE FROM lint_findings WHERE team_id = %(team)s

-- is_outdated --
EXISTS (SELECT FROM unnest(f.units) AS made (id) WHERE NOT EXISTS (SELECT FROM units WHERE id = made.id AND until IS NULL))

-- add_findings --
-- An item may have been erased during the pass.
INSERT INTO lint_findings SELECT %(team)s, *
FROM jsonb_to_recordset(%(rows)s::jsonb) AS f (position integer, units bigint[], record jsonb) WHERE NOT {lint.is_outdated}

-- kept_faults --
-- Without those whose sources have changed or closed, whose conflict has been reviewed, or whose page has been merged.
SELECT record FROM lint_findings f WHERE team_id = %(team)s
    AND NOT EXISTS (SELECT FROM unnest(f.units) AS k (unit_id) WHERE {access.is_readable} IS NULL)
    AND NOT (record->>'kind' = 'contradiction' AND EXISTS (
        SELECT FROM claims c JOIN reviews r ON r.id = c.review_id
        WHERE c.unit_id = ANY(f.units) AND r.at > (SELECT at FROM ({lint.last_pass}) p) AND r.verdict IN ('reject', 'reconcile', 'supersede')
            AND strpos(f.record->>'detail', left(c.record->'evidence'->>'quote', 100)) > 0))
    AND NOT EXISTS (SELECT FROM pages WHERE team_id = f.team_id AND slug = f.record->>'page' AND type = 'redirect')
ORDER BY position

-- merge --
INSERT INTO merges (team_id, key, item, into_key, into_item) VALUES (%(team)s, %(key)s, %(item)s, %(into_key)s, %(into_item)s)

-- unmerge --
DELETE FROM merges WHERE id = %(id)s

-- forget_unused --
-- A key contains a name, so it must not outlive the last item that had it.
WITH used AS (SELECT DISTINCT unnest(keys) AS key FROM units),
    outdated AS (DELETE FROM lint_findings f WHERE {lint.is_outdated})
DELETE FROM merges WHERE key NOT IN (TABLE used) OR into_key NOT IN (TABLE used)

-- can_read_repo --
SELECT NOT EXISTS (SELECT FROM team_audiences WHERE team_id = %(team)s AND audience_id NOT IN ({access.audiences}))

-- recurring_names --
SELECT key, mode() WITHIN GROUP (ORDER BY name) AS name, array_agg(DISTINCT unit_id) AS units FROM (
    SELECT unit_id, key, name FROM mentions WHERE named AND weight > 0 AND standing IN ('open', 'approved')
    UNION ALL
    SELECT unit_id, key, record->>'name' FROM entities e WHERE record->>'type' <> 'person' AND {wiki_reader.has_claim}
) AS named
WHERE unit_id IN (SELECT id FROM ({access.readable}) u) AND key NOT IN (
    SELECT key FROM mentions m JOIN ({access.readable}) u ON u.id = m.unit_id WHERE voice = 'person')
    AND NOT EXISTS (SELECT FROM definitions k WHERE (k.key = named.key OR k.other_key = named.key) AND {definitions.is_shown})
GROUP BY key HAVING count(DISTINCT unit_id) >= %(least)s ORDER BY count(DISTINCT unit_id) DESC, 1

-- mark_stale --
INSERT INTO stale_keys VALUES (%(team)s, %(keys)s)
