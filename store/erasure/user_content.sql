-- own_texts --
-- In the audit log, the words that one of these people typed. A page's name is not theirs.
SELECT t.audit_id FROM audit_texts t JOIN audit a ON a.id = t.audit_id JOIN audit_contents c USING (audit_id)
WHERE ARRAY[c.about->>'actor', c.about->>'as'] && %(writer)s::text[] AND NOT starts_with(a.action, 'page.')

-- saved_titles --
-- Whoever read an answer that one of them saved, its name in the audit log is their question.
SELECT t.audit_id FROM audit_texts t WHERE %(writer)s::text[] <> '{}' AND substring(t.text FROM '--answer-(\w{8})\n') IN (
    SELECT left(c.about->>'answer', 8) FROM audit a JOIN audit_contents c ON c.audit_id = a.id
    WHERE a.action = 'answer.save' AND c.about->>'actor' = ANY(%(writer)s::text[]))

-- count --
SELECT (SELECT count(*) FROM ({user_content.own_texts}) t) AS "questions and searches",
    (SELECT count(*) FROM turns WHERE record->>'author' = ANY(%(writer)s::text[])) AS "recent answers",
    (SELECT count(*) FROM saved_answers WHERE saver = ANY(%(writer)s::text[])) AS "saved answers",
    (SELECT count(*) FROM corrections WHERE proposer = ANY(%(writer)s::text[])) AS "corrections",
    (SELECT count(*) FROM corrections WHERE decider = ANY(%(writer)s::text[]) AND note <> '')
        + (SELECT count(*) FROM reviews WHERE reviewer = ANY(%(writer)s::text[]) AND words->>'note' <> '') AS "notes"

-- questions --
-- Those that an erasure is about to take out of the audit log, and the writer's recent ones.
SELECT text FROM audit_texts t JOIN audit a ON a.id = t.audit_id WHERE a.action = 'question' AND a.id IN ({audit_texts.tainted})
UNION
SELECT record #>> '{history,-1,0}' FROM turns WHERE record->>'author' = ANY(%(writer)s::text[])

-- drop_gaps --
-- A gap has no name. One that is older than the audit log's words cannot be traced to anyone else, so it goes too.
DELETE FROM gaps WHERE digest = ANY(%(digests)s::bytea[]) OR (%(writer)s::text[] <> '{}' AND day <= (
    SELECT max(expired.at)::date FROM audit a JOIN audit_contents c ON c.audit_id = a.id
    JOIN audit expired ON expired.id = (c.about->>'through')::bigint WHERE a.action = 'text.expire'))

-- drop_turns --
-- In a Slack thread, other people's follow-ups carry the questions that came before them.
DELETE FROM turns t WHERE record->>'author' = ANY(%(writer)s::text[]) OR (starts_with(asker, 'slack:') AND (
    EXISTS (SELECT FROM turns own WHERE own.record->>'author' = ANY(%(writer)s::text[]) AND own.asker = t.asker AND own.at < t.at)
    OR EXISTS (
        SELECT FROM jsonb_array_elements((record->'history') - -1) AS earlier WHERE earlier->>0 = ANY(%(questions)s::text[]))))

-- drop_replies --
-- A model's reply to a question may repeat it. Replies have no asker, so they are told by when they were stored.
DELETE FROM replies r WHERE step IN ('answer', 'collect') AND (reply::text ~* %(pattern)s::text OR EXISTS (
    SELECT FROM audit a JOIN audit_contents c ON c.audit_id = a.id
    WHERE a.action = 'question' AND ARRAY[c.about->>'actor', c.about->>'as'] && %(writer)s::text[]
        AND r.at BETWEEN a.at - interval '1 hour' AND a.at + interval '1 minute'))

-- drop_notes --
UPDATE corrections SET note = '' WHERE decider = ANY(%(writer)s::text[]) AND note <> ''
