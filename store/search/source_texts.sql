-- limit_time --
SELECT set_config('statement_timeout', %(milliseconds)s::text, true)

-- first_piece --
-- The first text of unit u that readers get. A unit without any is not named to them.
LATERAL (
    SELECT record->'pieces'->0 AS piece FROM passages WHERE unit_id = u.id AND record->'pieces'->0 IS NOT NULL
    ORDER BY id LIMIT 1
) opening

-- openings --
SELECT u.id AS unit, piece::text FROM ({filters.units}) u, {source_texts.first_piece} WHERE {filters.matches}

-- documents --
{source_texts.openings} AND (NOT %(with_rows)s OR EXISTS (
    SELECT FROM renditions WHERE id = (piece->'rendition')::bigint AND outline->'blocks' @> '[{"kind": "row"}]'))
ORDER BY piece->'source'->>'path' COLLATE "C", piece->'source'->>'item'

-- titled --
{source_texts.openings} AND lower(piece->'source'->>'title') = lower(%(title)s) ORDER BY piece->'source'->>'item'

-- of_item --
SELECT u.id AS unit, piece::text FROM ({access.readable}) u, {source_texts.first_piece}
WHERE u.id IN (SELECT m.unit_id FROM items i JOIN unit_items m ON m.item_id = i.id WHERE i.public_id = %(item)s)
    AND {filters.was_said}

-- of_message --
SELECT u.id AS unit, piece::text FROM ({access.readable}) u, {source_texts.first_piece}
WHERE u.id IN (SELECT m.unit_id FROM items i JOIN unit_items m ON m.item_id = i.id WHERE i.ts = %(ts)s::numeric)
    AND {filters.matches}

-- linked --
SELECT wanted.key, u.id AS unit, piece::text
FROM {wiki_reader.wanted} JOIN subjects s ON s.keys @> ARRAY[wanted.key] JOIN ({access.readable}) u ON u.id = s.unit_id,
    {source_texts.first_piece}
ORDER BY piece->'source'->>'item'

-- contents --
-- A file has one source, so only its first passage is read.
SELECT u.id AS unit, i.origin,
    ARRAY(
        SELECT DISTINCT ON (piece->'rendition') piece::text FROM (
            SELECT record FROM passages WHERE unit_id = u.id AND record->'pieces'->0 IS NOT NULL
            ORDER BY id LIMIT CASE WHEN i.kind = 'file' THEN 1 END
        ) p, jsonb_array_elements(p.record->'pieces') AS piece WHERE {filters.was_said}) AS pieces,
    ARRAY(SELECT ARRAY[rendition_id, lower(span), upper(span)] FROM cuts WHERE unit_id = u.id) AS cuts,
    {descriptions.shown} AS descriptions, own.until IS NOT NULL AS is_replaced
FROM (
    SELECT id FROM ({access.readable}) u UNION ALL SELECT id FROM ({source_texts.earlier}) e WHERE %(with_earlier)s
) u JOIN units own ON own.id = u.id JOIN items i ON i.id = own.item_id
WHERE u.id = ANY(%(units)s::bigint[])

-- known_names --
SELECT DISTINCT name FROM accounts WHERE name = ANY(%(names)s::text[])

-- threads --
SELECT unit_id FROM ({filters.pieces}) found WHERE piece->'source'->>'kind' = 'message'
GROUP BY unit_id ORDER BY min((piece->'source'->>'ts')::numeric), min(piece->'source'->>'item')

-- by_place --
SELECT count(DISTINCT piece->'rendition') AS count,
    (array_agg(piece::text ORDER BY piece->'source'->>'ts'))[1] AS first,
    (array_agg(piece::text ORDER BY piece->'source'->>'ts' DESC))[1] AS last

-- channels --
-- The count is of threads, and the last piece is the opening of the latest one.
{source_texts.by_place} FROM ({filters.units}) u, {source_texts.first_piece}
WHERE piece->'source'->>'kind' = 'message' AND {filters.matches}
GROUP BY piece->'source'->>'path' ORDER BY piece->'source'->>'path'

-- writings --
{source_texts.by_place} FROM ({filters.pieces}) found
GROUP BY piece->'source'->>'author', piece->'source'->>'kind', piece->'source'->>'path'
ORDER BY piece->'source'->>'author', count DESC, piece->'source'->>'path'

-- in_order --
ORDER BY piece->'source'->>'ts' NULLS FIRST, piece->'source'->>'path', piece->'source'->>'item', piece->'start' LIMIT %(limit)s

-- with_terms --
SELECT unit_id AS unit, piece::text FROM ({filters.pieces}) found
WHERE passage_id IN (SELECT passage_id FROM keywords WHERE terms @> %(terms)s::integer[])
    AND piece->>'quote' ~* %(pattern)s {source_texts.in_order}

-- with_pattern --
SELECT unit_id AS unit, piece::text FROM ({filters.pieces}) found WHERE piece->>'quote' ~* %(pattern)s {source_texts.in_order}

-- earlier --
-- The replaced revisions of files that the reader may have, on whichever day.
SELECT u.id, u.item_id, u.since, u.until FROM units u JOIN items i ON i.id = u.item_id
WHERE u.until IS NOT NULL AND i.live AND i.audience_id IN ({access.audiences}) AND {access.could_read}
    AND (%(team)s::bigint IS NULL OR u.team_id = %(team)s::bigint) AND (NOT %(outbound)s OR {access.may_leave})

-- earlier_among --
SELECT rendition_id FROM unit_items JOIN ({source_texts.earlier}) e ON e.id = unit_id
WHERE rendition_id = ANY(%(renditions)s::bigint[])

-- by_substance --
-- Without a model, few outcomes become claims, so a thread that has replies also ranks above a lone remark.
SELECT u.id FROM ({access.readable}) u JOIN unnest(%(units)s::bigint[]) WITH ORDINALITY AS given (id, position) USING (id)
ORDER BY 2 * (
        SELECT count(*) FROM claims WHERE unit_id = u.id AND standing IN ('open', 'approved') AND said BETWEEN %(start)s AND %(end)s
    ) + least(4, (
        SELECT count(*) FROM unit_items m JOIN items i ON i.id = m.item_id
        WHERE m.unit_id = u.id AND to_timestamp(i.ts)::date BETWEEN %(start)s AND %(end)s)) DESC,
    given.position DESC
