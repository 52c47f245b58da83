-- find --
SELECT id FROM audiences WHERE key = %(key)s

-- stated --
SELECT s.principals FROM audience_statements s JOIN audiences a ON a.id = s.audience_id WHERE a.key = %(key)s

-- unlist --
-- Before a source is read again. The readers that the admin gave it are not its own to restate.
UPDATE audience_statements s SET listed = false FROM audiences a
WHERE s.source_id = %(source)s AND a.id = s.audience_id AND a.key NOT LIKE 'source:%%'

-- state --
WITH audience AS (
    INSERT INTO audiences (key, label) VALUES (%(key)s, %(label)s)
    ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING id
)
INSERT INTO audience_statements SELECT id, %(source)s, %(label)s, %(principals)s, %(as_of)s, true, now() FROM audience
ON CONFLICT (audience_id, source_id) DO UPDATE SET label = excluded.label, principals = excluded.principals,
    as_of = excluded.as_of, listed = true, stated_at = now()
RETURNING audience_id

-- statements --
-- Everything said about the audiences of this source, and of the sources that overlap it.
WITH overlapping AS (
    SELECT DISTINCT other.source_id FROM audience_statements own JOIN audience_statements other USING (audience_id)
    WHERE own.source_id = %(source)s
)
SELECT t.audience_id AS audience, t.source_id AS source, t.label, t.principals, t.as_of, t.listed,
    s.removed_at IS NULL AS active
FROM audience_statements t JOIN sources s ON s.id = t.source_id
WHERE t.audience_id IN (SELECT audience_id FROM audience_statements WHERE source_id IN (TABLE overlapping))

-- grant --
WITH described AS (UPDATE audiences SET label = %(label)s, doubt = %(doubt)s WHERE id = %(audience)s),
    revoked AS (DELETE FROM grants WHERE audience_id = %(audience)s AND principal <> ALL(%(principals)s::text[]))
INSERT INTO grants SELECT %(audience)s, unnest(%(principals)s::text[]) ON CONFLICT DO NOTHING

-- forget_removed --
-- A source that is added again speaks for itself again.
WITH earlier AS (SELECT id FROM sources WHERE location = %(location)s AND removed_at IS NOT NULL),
    people AS (DELETE FROM accounts WHERE source_id IN (TABLE earlier) AND principal IN (
        SELECT principal FROM accounts WHERE source_id = %(source)s))
DELETE FROM audience_statements WHERE source_id IN (TABLE earlier) AND audience_id IN (
    SELECT audience_id FROM audience_statements WHERE source_id = %(source)s)
