-- counts --
-- Whether the reader gets anything of file k. A version that is wholly rejected, or waits for approval, replaces none.
{access.is_readable} AND (SELECT true FROM claims WHERE unit_id = k.unit_id AND {wiki_reader.counted} LIMIT 1)

-- with_neighbours --
SELECT k.unit_id AS unit, own.item_id AS item, k.record::text,
    EXISTS (SELECT FROM team_audiences WHERE team_id = own.team_id
        AND audience_id = (SELECT audience_id FROM items WHERE id = own.item_id)) AS shared,
    ARRAY(
        SELECT unnest(found.units) FROM unnest(k.keys) AS wanted (key), LATERAL (
            SELECT ARRAY(
                SELECT unit_id FROM (SELECT unit_id FROM version_marks WHERE keys @> ARRAY[wanted.key] AND unit_id <> own.id OFFSET 0) k
                WHERE (SELECT team_id FROM units WHERE id = k.unit_id) = own.team_id AND {version_marks.counts} LIMIT %(most)s) AS units
            OFFSET 0) found
        WHERE cardinality(found.units) < %(most)s) AS neighbours
FROM version_marks k JOIN units own ON own.id = k.unit_id
WHERE k.unit_id = ANY(%(units)s::bigint[]) AND {version_marks.counts}

-- missing --
SELECT id FROM units u WHERE id = ANY(%(units)s::bigint[]) AND NOT EXISTS (SELECT FROM version_marks WHERE unit_id = u.id)

-- adopt --
-- A file that was never edited counts from its effective date, as it would if it were stored today.
WITH adopted AS (
    UPDATE units u SET keys = u.keys || v.keys, stated = coalesce(u.stated, (v.record->'effective'->>0)::date),
        since = CASE WHEN u.stated IS NULL AND NOT EXISTS (SELECT FROM units WHERE item_id = u.item_id AND id <> u.id)
            THEN coalesce((v.record->'effective'->>0)::date, u.since) ELSE u.since END
    FROM version_marks v WHERE v.unit_id = u.id AND u.id = ANY(%(units)s::bigint[]) RETURNING u.team_id, u.keys
)
INSERT INTO stale_keys TABLE adopted

-- take_started --
WITH started AS (
    UPDATE version_marks v SET starts = NULL FROM units u
    WHERE v.starts <= %(today)s AND u.id = v.unit_id AND u.team_id = %(team)s RETURNING v.keys
)
SELECT DISTINCT unnest(keys) FROM started

-- keys_of_files --
-- Of the team's files with any of these keys, apart from those that are stale already. A key that too many others
-- have joined no files before the change, and joins none now.
SELECT DISTINCT unnest(u.keys) FROM {wiki_reader.wanted}, LATERAL (
    SELECT ARRAY(
        SELECT u.id FROM (SELECT unit_id FROM version_marks WHERE keys @> ARRAY[wanted.key] OFFSET 0) k
        JOIN units u ON u.id = k.unit_id JOIN items i ON i.id = u.item_id
        JOIN team_audiences t ON (t.team_id, t.audience_id) = (u.team_id, i.audience_id)
        WHERE u.team_id = %(team)s AND u.until IS NULL AND '#' || u.id <> ALL(%(stale)s::text[])
            AND (SELECT true FROM claims WHERE unit_id = u.id AND standing IN ('open', 'approved', 'superseded') LIMIT 1)
        LIMIT %(most)s + 1) AS ids
    OFFSET 0) found
JOIN units u ON u.id = ANY(found.ids) WHERE cardinality(found.ids) <= %(most)s
