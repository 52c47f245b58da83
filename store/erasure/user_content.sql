-- own_texts --
-- The audit entries whose text this person typed. A page's title was not typed by its reader.
SELECT t.audit_id FROM audit_texts t JOIN audit a ON a.id = t.audit_id JOIN audit_contents c USING (audit_id)
WHERE ARRAY[c.about->>'actor', c.about->>'as'] && %(author_ids)s::text[] AND NOT starts_with(a.action, 'page.')

-- saved_titles --
-- The title of an answer that this person saved is their question. It is in the audit entry of everyone who read that page.
SELECT t.audit_id FROM audit_texts t WHERE %(author_ids)s::text[] <> '{}' AND substring(t.text FROM '--answer-(\w{8})\n') IN (
    SELECT left(c.about->>'answer', 8) FROM audit a JOIN audit_contents c ON c.audit_id = a.id
    WHERE a.action = 'answer.save' AND c.about->>'actor' = ANY(%(author_ids)s::text[]))

-- count --
SELECT (SELECT count(*) FROM ({user_content.own_texts}) t) AS "questions and searches",
    (SELECT count(*) FROM turns WHERE record->>'author' = ANY(%(author_ids)s::text[])) AS "recent answers",
    (SELECT count(*) FROM saved_answers WHERE saver = ANY(%(author_ids)s::text[])) AS "saved answers",
    (SELECT count(*) FROM corrections WHERE proposer = ANY(%(author_ids)s::text[])) AS "corrections",
    (SELECT count(*) FROM corrections WHERE decider = ANY(%(author_ids)s::text[]) AND note <> '')
        + (SELECT count(*) FROM reviews WHERE reviewer = ANY(%(author_ids)s::text[]) AND words->>'note' <> '') AS "notes"

-- questions --
SELECT text FROM audit_texts t JOIN audit a ON a.id = t.audit_id WHERE a.action = 'question' AND a.id IN ({audit_texts.to_erase})
UNION
SELECT record #>> '{history,-1,0}' FROM turns WHERE record->>'author' = ANY(%(author_ids)s::text[])

-- drop_gaps --
-- An unanswered question does not record who asked it. One older than the audit log's texts may be this person's, so it goes too.
DELETE FROM gaps WHERE digest = ANY(%(digests)s::bytea[]) OR (%(author_ids)s::text[] <> '{}' AND day <= (
    SELECT max(expired.at)::date FROM audit a JOIN audit_contents c ON c.audit_id = a.id
    JOIN audit expired ON expired.id = (c.about->>'through')::bigint WHERE a.action = 'text.expire'))

-- drop_turns --
-- In a Slack thread, other people's follow-ups carry the questions that came before them.
DELETE FROM turns t WHERE record->>'author' = ANY(%(author_ids)s::text[]) OR (starts_with(asker, 'slack:') AND (
    EXISTS (SELECT FROM turns own WHERE own.record->>'author' = ANY(%(author_ids)s::text[]) AND own.asker = t.asker AND own.at < t.at)
    OR EXISTS (
        SELECT FROM jsonb_array_elements((record->'history') - -1) AS earlier WHERE earlier->>0 = ANY(%(questions)s::text[]))))

-- drop_replies --
-- A model's reply to a question may repeat it. Replies have no asker, so they are matched by when they were stored.
DELETE FROM replies r WHERE step IN ('answer', 'collect') AND (reply::text ~* %(pattern)s::text OR EXISTS (
    SELECT FROM audit a JOIN audit_contents c ON c.audit_id = a.id
    WHERE a.action = 'question' AND ARRAY[c.about->>'actor', c.about->>'as'] && %(author_ids)s::text[]
        AND r.at BETWEEN a.at - interval '1 hour' AND a.at + interval '1 minute'))

-- drop_notes --
UPDATE corrections SET note = '' WHERE decider = ANY(%(author_ids)s::text[]) AND note <> ''
