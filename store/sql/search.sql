-- keywords --
-- BM25. Rarity is counted over the whole installation; it affects only the order.
WITH rarity AS MATERIALIZED (
    SELECT term, ln(1 + ((SELECT count(*) FROM passages) - count(*) + 0.5) / (count(*) + 0.5)) AS idf
    FROM postings WHERE term = ANY(%(terms)s::text[]) GROUP BY term
)
SELECT p.id FROM rarity r JOIN postings o USING (term)
JOIN passages p ON p.id = o.passage_id JOIN ({access.readable}) u ON u.id = p.unit_id
GROUP BY p.id ORDER BY sum(o.weight * r.idf) DESC, p.id LIMIT %(limit)s

-- vectors --
-- Exact, after the access filter: an approximate index would starve those who read little.
SELECT p.id FROM passages p JOIN ({access.readable}) u ON u.id = p.unit_id
JOIN probes b ON b.passage_id = p.id
JOIN embeddings e ON e.digest = b.digest AND {search.comparable}
WHERE %(units)s::bigint[] IS NULL OR p.unit_id = ANY(%(units)s::bigint[])
GROUP BY p.id ORDER BY min(e.vector <#> %(vector)s::vector), p.id LIMIT %(limit)s

-- wiki_units --
-- The units behind the pages that a query names, and behind the pages that its best passages link to.
WITH linked AS (
    SELECT ARRAY(
        SELECT unnest(s.refers) FROM subjects s JOIN passages p USING (unit_id) WHERE p.id = ANY(%(best)s::bigint[])
    ) AS keys
), documents AS (
    SELECT s.unit_id, s.keys FROM subjects s JOIN ({access.readable}) u ON u.id = s.unit_id
    WHERE s.keys && (%(keys)s::text[] || (SELECT keys FROM linked))
), remarks AS (
    SELECT m.unit_id, m.key, bool_or(m.named) OVER (PARTITION BY m.key) AS named
    FROM mentions m JOIN ({access.readable}) u ON u.id = m.unit_id
    WHERE m.key = ANY(%(keys)s::text[]) AND m.position IS NOT NULL
)
SELECT unit_id FROM documents
UNION
SELECT e.unit_id FROM entities e JOIN ({access.readable}) u ON u.id = e.unit_id WHERE e.keys && %(keys)s::text[]
UNION
SELECT unit_id FROM remarks WHERE named OR key IN (SELECT unnest(keys) FROM documents)

-- holding --
WITH matching AS (
    SELECT p.id, p.unit_id, p.record->'pieces'->0->'source'->>'kind' AS kind
    FROM passages p JOIN ({access.readable}) u ON u.id = p.unit_id
    WHERE p.id IN (
        SELECT passage_id FROM postings WHERE term = ANY(%(terms)s::text[])
        GROUP BY 1 HAVING count(*) = cardinality(%(terms)s::text[]))
)
SELECT id FROM matching
UNION
SELECT id FROM passages WHERE unit_id IN (SELECT unit_id FROM matching WHERE kind = 'message')

-- similarities --
SELECT b.passage_id AS id, -min(e.vector <#> %(vector)s::vector) AS similarity
FROM probes b JOIN embeddings e ON e.digest = b.digest AND {search.comparable}
WHERE b.passage_id = ANY(%(ids)s::bigint[]) GROUP BY 1

-- comparable --
e.model = %(model)s AND vector_dims(e.vector) = vector_dims(%(vector)s::vector)

-- passages --
-- In chat, each with the one after it.
SELECT p.id, p.unit_id, u.team_id, p.record::text,
    ARRAY(
        SELECT record::text FROM passages
        WHERE p.record->'pieces'->0->'source'->>'kind' = 'message' AND unit_id = p.unit_id AND id > p.id
        ORDER BY id LIMIT 1
    ) AS following
FROM passages p JOIN ({access.readable}) u ON u.id = p.unit_id
WHERE p.id = ANY(%(ids)s::bigint[])
