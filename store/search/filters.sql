-- units --
-- The reader's units that may hold a match. These conditions spare reading most passages.
SELECT u.id, u.team_id FROM ({access.readable}) u JOIN units own ON own.id = u.id JOIN items first ON first.id = own.item_id
WHERE (%(path)s::text IS NULL OR first.kind = 'file') AND (%(channel)s::text IS NULL OR first.kind = 'message')
    AND (%(until)s::date IS NULL OR first.kind = 'file' OR own.stated <= %(until)s::date)
    AND (%(since)s::date IS NULL OR first.kind = 'file' OR own.stated >= %(since)s::date OR own.id IN (
        SELECT m.unit_id FROM items later JOIN unit_items m ON m.item_id = later.id
        WHERE later.ts >= extract(epoch FROM %(since)s::date)))
    AND (%(source)s::text IS NULL OR EXISTS (
        SELECT FROM holdings h JOIN sources s ON s.id = h.source_id AND s.removed_at IS NULL
        WHERE h.item_id = first.id AND h.audience_id IN ({access.audiences})
            AND lower(%(source)s::text) IN (lower(s.name), s.kind, split_part(s.kind, '-', 1))))

-- was_said --
-- Whether a piece of a passage had been said by the reader's `as_of` date. For a file, its unit decides that.
(%(as_of)s::date IS NULL OR piece->'source'->>'kind' = 'file' OR (piece->'source'->>'dated')::date <= %(as_of)s::date)

-- matches --
-- Whether a piece passes the filter. A name matches by whole words, and a path by whole folders.
{filters.was_said}
    AND (%(since)s::date IS NULL OR coalesce((piece->'source'->>'dated')::date >= %(since)s::date, %(undated)s))
    AND (%(until)s::date IS NULL OR coalesce((piece->'source'->>'dated')::date <= %(until)s::date, %(undated)s))
    AND (%(author)s::text IS NULL OR normalize(piece->'source'->>'author') ~ %(author)s::text)
    AND (%(channel)s::text IS NULL OR normalize(piece->'source'->>'path') ~ %(channel)s::text)
    AND (coalesce(%(path)s::text, '') = '' OR normalize(piece->'source'->>'path') ~ %(path)s::text)

-- pieces --
-- Passages hold no rejected or draft text, so neither does anything that is selected from here.
SELECT p.id AS passage_id, p.unit_id, piece
FROM ({filters.units}) u JOIN passages p ON p.unit_id = u.id, jsonb_array_elements(p.record->'pieces') AS piece
WHERE {filters.matches}

-- passages --
SELECT coalesce(array_agg(DISTINCT passage_id), '{}')::text FROM ({filters.pieces}) found

-- items --
SELECT item_id FROM units WHERE id IN (SELECT unit_id FROM ({filters.pieces}) found)

-- texts --
SELECT DISTINCT (piece->'rendition')::bigint FROM ({filters.pieces}) found WHERE unit_id = ANY(%(units)s::bigint[])

-- count_undated --
SELECT count(*) FROM ({source_texts.openings}) found JOIN units ON units.id = found.unit WHERE units.stated IS NULL
