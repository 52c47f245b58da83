-- total --
-- Counted while that is quick, and then estimated.
SELECT CASE WHEN count(*) < 16 THEN (SELECT count(*) FROM keywords) ELSE 64 * count(*) END
FROM keywords WHERE mod(passage_id, 64) = 0

-- frequencies --
SELECT term, (
    SELECT CASE WHEN count(*) < 8 THEN (SELECT count(*) FROM keywords WHERE terms @> ARRAY[term]) ELSE 64 * count(*) END
    FROM keywords WHERE terms @> ARRAY[term] AND mod(passage_id, 64) = 0) AS count
FROM unnest(%(terms)s::integer[]) AS term

-- few --
SELECT coalesce(array_agg(id), '{}')::text FROM (
    SELECT p.id FROM ({access.readable}) u JOIN passages p ON p.unit_id = u.id LIMIT %(most)s + 1
) own HAVING count(*) <= %(most)s

-- used --
SELECT term FROM unnest(%(terms)s::integer[]) AS term WHERE EXISTS (
    SELECT FROM (SELECT unit_id FROM keywords WHERE terms @> ARRAY[term] OFFSET 0) k WHERE {access.is_readable})

-- matches --
SELECT passage_id AS id, -(weights <#> %(weights)s::sparsevec) AS match FROM keywords
WHERE passage_id = ANY(%(among)s::bigint[])

-- keywords_among --
SELECT id FROM ({ranking.matches} OFFSET 0) k WHERE match > 0 ORDER BY match DESC, id LIMIT %(limit)s

-- keywords --
-- Among the passages that hold all the terms of some group.
SELECT passage_id FROM (
    SELECT DISTINCT held.* FROM unnest(%(groups)s::text[]) AS terms_of_group, LATERAL (
        SELECT weights <#> %(weights)s::sparsevec AS distance, passage_id, unit_id FROM (
            SELECT * FROM keywords WHERE terms @> terms_of_group::integer[] OFFSET 0
        ) matching LIMIT %(most)s
    ) held ORDER BY distance, passage_id OFFSET 0
) k WHERE {access.is_readable} LIMIT %(limit)s

-- comparable --
e.model = %(model)s AND vector_dims(e.vector) = vector_dims(%(vector)s::halfvec)

-- similarities --
-- A passage is as near as the nearest of its text and its questions.
SELECT b.passage_id AS id, -min(e.vector <#> %(vector)s::halfvec) AS similarity
FROM probes b JOIN embeddings e ON e.digest = b.digest AND {ranking.comparable}
WHERE b.passage_id = ANY(%(among)s::bigint[]) GROUP BY b.passage_id

-- vectors_among --
SELECT id FROM ({ranking.similarities}) s ORDER BY similarity DESC, id LIMIT %(limit)s

-- vectors_exactly --
SELECT p.id FROM passages p JOIN ({access.readable}) u ON u.id = p.unit_id
JOIN probes b ON b.passage_id = p.id JOIN embeddings e ON e.digest = b.digest AND {ranking.comparable}
GROUP BY p.id ORDER BY min(e.vector <#> %(vector)s::halfvec), p.id LIMIT %(limit)s

-- vectors_in_order --
-- The same, but quicker for a reader who can see many passages: access is looked up only until there are enough.
SELECT passage_id FROM (
    SELECT b.passage_id, b.unit_id FROM probes b JOIN embeddings e ON e.digest = b.digest AND {ranking.comparable}
    GROUP BY b.passage_id, b.unit_id ORDER BY min(e.vector <#> %(vector)s::halfvec), b.passage_id OFFSET 0
) k WHERE {access.is_readable} LIMIT %(limit)s

-- walk_far --
-- The index goes on until enough of what it finds has passed the filter.
SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', '600', true),
    set_config('hnsw.scan_mem_multiplier', '4', true)

-- vectors --
-- Copies of one text must not crowd out the rest.
SELECT found.id, e.distance FROM (
    SELECT digest, vector::halfvec({size}) <#> %(vector)s::halfvec({size}) AS distance FROM embeddings
    WHERE model = %(model)s AND vector_dims(vector) = {size} ORDER BY 2 LIMIT 20000
) e, LATERAL (
    SELECT passage_id AS id FROM probes k WHERE k.digest = e.digest AND {access.is_readable} LIMIT 5
) found LIMIT %(limit)s

-- holding --
WITH matching AS (
    SELECT p.id, p.unit_id, p.record->'pieces'->0->'source'->>'kind' AS kind
    FROM passages p JOIN ({access.readable}) u ON u.id = p.unit_id
    WHERE p.id IN (SELECT passage_id FROM keywords WHERE terms @> %(terms)s::integer[])
)
SELECT id FROM matching
UNION
SELECT id FROM passages WHERE unit_id IN (SELECT unit_id FROM matching WHERE kind = 'message')

-- passages --
SELECT p.id, p.unit_id, u.team_id, p.record::text
FROM passages p JOIN ({access.readable}) u ON u.id = p.unit_id
WHERE p.id = ANY(%(ids)s::bigint[])

-- neighbours --
SELECT p.id,
    ARRAY(SELECT id FROM passages WHERE unit_id = p.unit_id AND id < p.id ORDER BY id DESC LIMIT 1)
    || ARRAY(SELECT id FROM passages WHERE unit_id = p.unit_id AND id > p.id ORDER BY id LIMIT 2) AS near
FROM passages p WHERE p.id = ANY(%(ids)s::bigint[])

-- openings --
SELECT (SELECT min(id) FROM passages WHERE unit_id = unit) FROM unnest(%(units)s::bigint[]) AS unit
