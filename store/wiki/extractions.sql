-- present --
SELECT digest FROM units WHERE digest = ANY(%(digests)s::bytea[])

-- fail --
UPDATE items SET failure = %(reason)s WHERE id = ANY(%(items)s::bigint[])

-- clear_pending --
-- `coalesce` keeps the planner off the index of pending items, which old statistics may take to be empty.
UPDATE items SET pending = false WHERE coalesce(pending, false) AND id = ANY(%(items)s::bigint[])

-- new_ids --
SELECT nextval((SELECT pg_get_serial_sequence(%(table)s, 'id')::regclass)) FROM generate_series(1, %(count)s)

-- add_units --
-- Each counts from the date that it states, unless an earlier revision stated the same, or else from when it was seen.
WITH given AS (
    SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb)
        AS given (id bigint, digest text, team bigint, items bigint[], renditions bigint[], keys text[], stated date,
            passage_version integer)
), earlier AS (
    SELECT id, item_id, stated, since, until FROM units WHERE item_id = ANY(ARRAY(SELECT items[1] FROM given)) AND until IS NOT NULL
), new AS (
    SELECT *, CASE WHEN stated IS NULL OR stated IN (SELECT stated FROM earlier WHERE item_id = items[1])
        THEN (SELECT observed_at::date FROM revisions WHERE id = (SELECT revision_id FROM renditions WHERE id = renditions[1]))
        ELSE stated END AS day
    FROM given
), covered AS (
    SELECT e.id, e.id = (SELECT min(id) FROM earlier WHERE item_id = e.item_id) AS is_first
    FROM earlier e JOIN new ON e.item_id = new.items[1] WHERE e.since >= new.day
), dropped AS (
    DELETE FROM units WHERE id IN (SELECT id FROM covered WHERE NOT is_first)
), emptied AS (
    -- The first revision then holds on no day, but the list of changes has something to compare with.
    UPDATE units SET until = since WHERE id IN (SELECT id FROM covered WHERE is_first)
), ended AS (
    UPDATE units u SET until = new.day FROM earlier e JOIN new ON e.item_id = new.items[1]
    WHERE u.id = e.id AND e.since < new.day
        AND (e.until > new.day OR e.id = (SELECT max(id) FROM earlier WHERE item_id = e.item_id))
), added AS (
    INSERT INTO units (id, digest, team_id, item_id, keys, stated, since, passage_version, arrival) OVERRIDING SYSTEM VALUE
    SELECT id, decode(digest, 'hex'), team, items[1], keys, stated, day, passage_version,
        (SELECT max((SELECT revision_id FROM renditions WHERE id = member)) FROM unnest(renditions) AS member)
    FROM new
), recovered AS (
    UPDATE items SET failure = NULL WHERE id = ANY(ARRAY(SELECT unnest(items) FROM given)) AND failure IS NOT NULL
)
INSERT INTO unit_items SELECT id, unnest(items), unnest(renditions) FROM given

-- needing_review --
SELECT id FROM units u WHERE id = ANY(%(units)s::bigint[]) AND (
    EXISTS (SELECT FROM draft_rules WHERE team_id = u.team_id OR team_id IS NULL)
    OR EXISTS (SELECT FROM unit_items m JOIN reviews USING (item_id) WHERE m.unit_id = u.id OFFSET 0)
    OR (EXISTS (SELECT FROM reviews) AND (SELECT copy_of IS NOT NULL FROM items WHERE id = u.item_id)))
ORDER BY id

-- with_older_passages --
SELECT id FROM units WHERE passage_version < %(version)s ORDER BY id

-- set_passage_version --
UPDATE units SET passage_version = %(version)s WHERE id = ANY(%(units)s::bigint[]) AND passage_version < %(version)s RETURNING id

-- stored_passages --
SELECT coalesce(whole, record)::text AS record, (
    SELECT text FROM probes WHERE passage_id = p.id AND whole IS NULL AND NOT coalesce(record->'questions', '[]') ? text LIMIT 1) AS probe
FROM passages p WHERE unit_id = %(unit)s AND NOT coalesce(coalesce(whole, record)->'pieces'->0 ? 'picture', false) ORDER BY id

-- drop_passages --
DELETE FROM passages WHERE unit_id = ANY(%(units)s::bigint[])

-- copy_passages --
COPY passages (id, unit_id, record) FROM STDIN

-- copy_subjects --
COPY subjects (unit_id, keys, refers, record) FROM STDIN

-- copy_version_marks --
COPY version_marks (unit_id, keys, starts, record) FROM STDIN

-- copy_claims --
COPY claims (unit_id, position, record, said, vector, id, risks) FROM STDIN

-- copy_entities --
COPY entities (unit_id, position, key, keys, handles, record) FROM STDIN

-- copy_contributions --
COPY contributions (unit_id, kind, account, name_key, origin, channel_key, weight, time, tiebreak, said, renditions, span, record)
FROM STDIN

-- copy_rejects --
COPY rejects (unit_id, position, record) FROM STDIN

-- copy_mentions --
COPY mentions (unit_id, position, key, name, weight, named, voice, said) FROM STDIN

-- copy_name_uses --
COPY name_uses (unit_id, key, name, usage, said, times) FROM STDIN
