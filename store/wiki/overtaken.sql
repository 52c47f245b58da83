-- changing --
-- The links by which one claim replaces or amends another, whichever of them arrived later.
SELECT other_unit AS old_unit, other_position AS old, one_unit AS new_unit, one_position AS new FROM links
WHERE relation IN ('corrects', 'amends')
UNION ALL
SELECT one_unit, one_position, other_unit, other_position FROM links WHERE relation IN ('corrected', 'amended')

-- steps --
-- A change to a claim is also a change to those that say the same.
{overtaken.changing}
UNION ALL
SELECT l.one_unit, l.one_position, c.new_unit, c.new FROM ({overtaken.changing}) c
JOIN links l ON (l.other_unit, l.other_position) = (c.old_unit, c.old) AND l.kind = 'claim' AND l.relation = 'same'
UNION ALL
SELECT l.other_unit, l.other_position, c.new_unit, c.new FROM ({overtaken.changing}) c
JOIN links l ON (l.one_unit, l.one_position) = (c.old_unit, c.old) AND l.kind = 'claim' AND l.relation = 'same'

-- pairs --
-- Each claim of the units in `documents`, with the chat claims that may have overtaken it. `Relations` says which have.
reached AS (
    SELECT * FROM ({overtaken.steps}) s WHERE old_unit IN (TABLE documents)
    UNION
    SELECT r.old_unit, r.old, s.new_unit, s.new FROM reached r JOIN ({overtaken.steps}) s ON (s.old_unit, s.old) = (r.new_unit, r.new)
), pairs AS (
    SELECT r.old_unit AS document_unit, r.old AS passage, r.new_unit AS chat_unit, r.new AS statement
    FROM reached r JOIN claims old ON (old.unit_id, old.position) = (r.old_unit, r.old)
    JOIN claims new ON (new.unit_id, new.position) = (r.new_unit, r.new)
    WHERE new.record->'evidence'->'source'->>'kind' = 'message'
        AND old.standing IN ('open', 'approved') AND new.standing IN ('open', 'approved')
)

-- is_document --
-- Of item i and its unit u. Nobody can edit an accepted correction, and nobody should edit the record of a day.
i.kind = 'file' AND NOT starts_with(i.key, 'correction:') AND NOT EXISTS (
    SELECT FROM entities WHERE unit_id = u.id AND record ? 'main' AND record->>'type' IN ('meeting', 'incident'))

-- readable --
WITH RECURSIVE documents AS (
    SELECT u.id FROM ({access.readable}) u JOIN units own ON own.id = u.id JOIN items i ON i.id = own.item_id
    WHERE {overtaken.is_document} AND (%(items)s::text[] IS NULL OR i.public_id = ANY(%(items)s::text[]))
        AND (%(owners)s::text[] IS NULL OR u.id IN (
            SELECT unit_id FROM contributions WHERE kind = 'owner' AND account = ANY(%(owners)s::text[])))
), {overtaken.pairs}
SELECT p.document_unit, p.passage, p.chat_unit, p.statement, w.wording, w.notify_at IS NOT NULL AS may_notify
FROM pairs p LEFT JOIN suggested_wordings w USING (document_unit, passage, chat_unit, statement)
WHERE p.chat_unit IN (SELECT id FROM ({access.readable}) u) ORDER BY 1, 2, 3, 4

-- unworded --
-- A thread that has grown waits until it is read again. What only version 0.1.0 has read is no news.
WITH RECURSIVE documents AS (
    SELECT u.id FROM units u JOIN items i ON i.id = u.item_id WHERE u.until IS NULL AND u.reading IS NOT NULL AND {overtaken.is_document}
), {overtaken.pairs}
SELECT p.document_unit, p.passage, p.chat_unit, p.statement, file.public_id AS document,
    file.audience_id AS document_acl, message.audience_id AS chat_acl,
    EXISTS (SELECT FROM units u WHERE id IN (document.id, chat.id) AND NOT {readings.is_from_first_release}) AS is_news
FROM pairs p LEFT JOIN suggested_wordings w USING (document_unit, passage, chat_unit, statement)
JOIN units document ON document.id = p.document_unit JOIN items file ON file.id = document.item_id
JOIN units chat ON chat.id = p.chat_unit JOIN items message ON message.id = chat.item_id
WHERE coalesce(w.failed, true) AND chat.reading IS NOT NULL ORDER BY 1, 2, 3, 4

-- save_wordings --
-- Either source may have gone while the model worked.
INSERT INTO suggested_wordings
SELECT document_unit, passage, chat_unit, statement, wording, %(failed)s, CASE WHEN is_news THEN now() END
FROM jsonb_to_recordset(%(rows)s::jsonb)
    AS new (document_unit bigint, passage integer, chat_unit bigint, statement integer, wording text, is_news boolean)
WHERE EXISTS (SELECT FROM units WHERE id = document_unit AND until IS NULL) AND EXISTS (SELECT FROM units WHERE id = chat_unit)
ON CONFLICT (document_unit, passage, chat_unit, statement) DO UPDATE SET wording = excluded.wording, failed = excluded.failed
