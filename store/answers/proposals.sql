-- add_question --
INSERT INTO answered_questions (audit_id, turn, stands_alone, renditions, cited)
VALUES (%(entry)s, %(turn)s, %(stands_alone)s, %(renditions)s, %(cited)s)

-- expire --
DELETE FROM answered_questions WHERE at < now() - make_interval(days => %(days)s)

-- without_vector --
SELECT audit_id, t.text FROM answered_questions q JOIN audit_texts t USING (audit_id)
WHERE q.embedder IS DISTINCT FROM %(embedder)s::text AND audit_id > %(after)s ORDER BY audit_id LIMIT %(limit)s

-- set_vectors --
-- Rows that are being erased are skipped, since waiting for them could deadlock.
UPDATE answered_questions q SET embedder = %(embedder)s, vector = given.vector
FROM unnest(%(entries)s::bigint[], %(vectors)s::bytea[]) AS given (audit_id, vector)
WHERE q.audit_id = given.audit_id AND q.audit_id IN (
    SELECT audit_id FROM answered_questions WHERE audit_id = ANY(%(entries)s::bigint[]) FOR UPDATE SKIP LOCKED)

-- managed_teams --
SELECT id, name, members FROM teams
WHERE owner IN ({directory.addresses}) OR (%(is_admin)s AND members && %(principals)s::text[]) ORDER BY name

-- person --
-- One address for all those of the person with the address given.email.
SELECT min(address) AS person FROM ({directory.addresses_of}) known

-- own_person --
SELECT person FROM (SELECT %(email)s::text AS email) given, LATERAL ({proposals.person}) own

-- questions --
-- As for a saved answer, the reader must be able to read all that an answer was made from, and its quotes must be current.
WITH recent AS MATERIALIZED (
    SELECT q.*, coalesce(c.about->>'as', c.about->>'actor') AS email
    FROM answered_questions q JOIN audit_contents c USING (audit_id)
    JOIN ({access.items_of}) first_source ON first_source.rendition_id = (q.cited->0->0)::bigint
    WHERE first_source.team_id = %(wiki)s AND q.embedder = %(embedder)s AND q.at >= now() - make_interval(days => %(days)s)
), readable AS MATERIALIZED (
    SELECT i.rendition_id, i.revision_id = i.head_id AND EXISTS (SELECT FROM unit_items WHERE rendition_id = i.rendition_id) AS is_current
    FROM ({access.items_of}) i
    WHERE i.rendition_id IN (SELECT unnest(renditions) FROM recent) AND i.live AND i.audience_id IN ({access.audiences})
), askers AS MATERIALIZED (
    SELECT email, person FROM (SELECT DISTINCT email FROM recent) given, LATERAL ({proposals.person}) own
)
SELECT t.text, askers.person, q.stands_alone, q.cited, q.vector,
    EXISTS (SELECT FROM ratings WHERE turn = q.turn AND NOT helpful) AS is_wrong
FROM recent q JOIN audit_texts t USING (audit_id) JOIN askers USING (email)
WHERE NOT EXISTS (SELECT FROM unnest(q.renditions) AS used WHERE used NOT IN (SELECT rendition_id FROM readable))
    AND NOT EXISTS (
        SELECT FROM jsonb_array_elements(q.cited) AS quote
        WHERE (quote->0)::bigint NOT IN (SELECT rendition_id FROM readable WHERE is_current) OR EXISTS (
            SELECT FROM cuts WHERE rendition_id = (quote->0)::bigint AND span && int4range((quote->1)::integer, (quote->2)::integer)))
ORDER BY audit_id

-- saved_keys --
SELECT team_id, array_agg(DISTINCT key) AS keys FROM saved_answers GROUP BY 1 ORDER BY 1

-- decisions --
SELECT id, answer_id, wording, words, terms, specifics, cited, embedder, vector FROM proposal_decisions WHERE team_id = %(team)s

-- decide --
INSERT INTO proposal_decisions AS earlier
VALUES (%(id)s, %(team)s, %(answer)s, %(wording)s, %(words)s, %(terms)s, %(specifics)s, %(cited)s, %(embedder)s, %(vector)s)
ON CONFLICT (id) DO UPDATE
SET answer_id = excluded.answer_id, cited = excluded.cited, embedder = excluded.embedder, vector = excluded.vector
WHERE earlier.answer_id = %(replaces)s

-- erase_by_words --
DELETE FROM proposal_decisions WHERE words @> %(words)s::text[]

-- erase_by_sources --
DELETE FROM proposal_decisions WHERE EXISTS (
    SELECT FROM jsonb_array_elements(cited) AS quote JOIN renditions n ON n.id = (quote->0)::bigint
    WHERE n.revision_id = ANY(%(revisions)s::bigint[]))
