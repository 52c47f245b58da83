-- wanted --
SELECT DISTINCT key FROM pages WHERE team_id = %(team)s AND prose_size > 0 AND style IS DISTINCT FROM %(style)s ORDER BY key

-- add --
-- In place of any prose for the same claims. A page that has gone meanwhile gets none.
WITH new AS (
    SELECT record::jsonb FROM unnest(%(records)s::text[]) AS record
    WHERE EXISTS (SELECT FROM pages WHERE team_id = %(team)s AND key = %(key)s)
), old AS (
    DELETE FROM prose p USING new WHERE p.team_id = %(team)s AND p.page_key = %(key)s
        AND (p.record->'title', p.record->'heading', p.record->'claims')
            IS NOT DISTINCT FROM (new.record->'title', new.record->'heading', new.record->'claims')
)
INSERT INTO prose SELECT %(team)s, %(key)s, record FROM new

-- replace --
WITH old AS (DELETE FROM prose WHERE team_id = %(team)s AND page_key = ANY(%(keys)s::text[]))
INSERT INTO prose SELECT %(team)s, key, record::jsonb FROM unnest(%(pages)s::text[], %(records)s::text[]) AS new (key, record)
