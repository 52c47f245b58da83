-- units --
SELECT u.id, i.public_id AS item, u.unscreened OR u.id IN ({effects.expired}) AS due
FROM units u JOIN items i ON i.id = u.item_id
WHERE EXISTS (SELECT FROM draft_rules WHERE team_id = u.team_id OR team_id IS NULL)
    OR (i.copy_of IS NOT NULL AND EXISTS (SELECT FROM reviews))
    OR u.id IN (
        SELECT unit_id FROM unit_items JOIN reviews USING (item_id)
        UNION SELECT unit_id FROM claims WHERE (standing, state) <> ('open', 'unreviewed') OR review_id IS NOT NULL
            OR record->'compatible' <> '[]' OR record->'remainder' <> '[]'
        UNION SELECT unit_id FROM mentions WHERE standing <> 'open'
        UNION SELECT unit_id FROM passages WHERE whole IS NOT NULL
        UNION SELECT unit_id FROM cuts
        UNION SELECT unit_id FROM subjects WHERE withheld <> '{}'
        UNION SELECT unit_id FROM entities WHERE withheld <> '{}')
ORDER BY u.id

-- stray_mentions --
SELECT EXISTS (
    SELECT FROM mentions m JOIN claims c USING (unit_id, position) WHERE m.unit_id = %(unit)s AND m.standing <> c.standing)

-- entries --
SELECT a.id, a.action, c.about FROM audit a JOIN audit_contents c ON c.audit_id = a.id

-- mismatches --
WITH hides AS (
    SELECT DISTINCT ON (1) about->>'item' AS item, action FROM ({verification.entries}) e
    WHERE action IN ('item.hide', 'item.show') ORDER BY 1, id DESC
), rules AS (
    SELECT DISTINCT ON (1, 2) about->>'team' AS team, about->>'type' AS type, action FROM ({verification.entries}) e
    WHERE action IN ('drafts.hold', 'drafts.release') ORDER BY 1, 2, id DESC
), placed AS (
    SELECT DISTINCT ON (1) (about->>'hold')::bigint AS hold, action FROM ({verification.entries}) e
    WHERE action IN ('hold.place', 'hold.release') ORDER BY 1, id DESC
), saves AS (
    SELECT DISTINCT ON (1) about->>'answer' AS answer, action FROM ({verification.entries}) e
    WHERE action IN ('answer.save', 'answer.unsave') ORDER BY 1, id DESC
), granted AS (
    SELECT DISTINCT ON (1) about->>'email' AS email, action FROM ({verification.entries}) e
    WHERE action IN ('grant.give', 'grant.take') ORDER BY 1, id DESC
)
SELECT 'unhidden' AS kind, item AS name FROM hides WHERE action = 'item.hide' AND (
    item NOT IN (SELECT public_id FROM hidden) OR EXISTS (SELECT FROM items WHERE public_id = item AND live))
UNION ALL
SELECT 'hidden', public_id FROM hidden WHERE public_id NOT IN (SELECT item FROM hides WHERE action = 'item.hide')
UNION ALL
SELECT 'rule', format('team %%s and type %%s', team, type) FROM (SELECT team, type FROM rules WHERE action = 'drafts.hold') logged
FULL JOIN (SELECT coalesce(team, 'all') AS team, coalesce(type, 'all') AS type FROM ({draft_rules.rules}) r) stored USING (team, type)
WHERE logged.team IS NULL OR stored.team IS NULL
UNION ALL
SELECT 'hold', hold::text FROM placed WHERE action = 'hold.place' AND hold NOT IN (SELECT id FROM holds WHERE released_at IS NULL)
UNION ALL
SELECT DISTINCT 'unblocked', i.public_id FROM erasures e JOIN items i ON i.id = ANY(e.items)
WHERE e.kind = 'erasure' AND NOT EXISTS (SELECT FROM barred WHERE public_id = i.public_id)
UNION ALL
SELECT 'correction', c.public_id FROM corrections c
LEFT JOIN ({verification.entries} WHERE a.action IN ('correction.accept', 'correction.reject')) e ON e.about->>'correction' = c.public_id
WHERE c.state <> coalesce(substr(e.action, length('correction.') + 1) || 'ed', 'open')
UNION ALL
SELECT 'saved', id FROM saved_answers WHERE id NOT IN (SELECT answer FROM saves WHERE action = 'answer.save')
UNION ALL
SELECT 'proposal', id FROM proposal_decisions d WHERE NOT EXISTS (
    SELECT FROM ({verification.entries}) e WHERE about->>'proposal' = d.id AND action IN ('proposal.accept', 'proposal.dismiss')
        AND (action = 'proposal.dismiss') = (d.answer_id IS NULL))
UNION ALL
SELECT 'grant', grantee.address FROM ({audit_grant.grantees}) grantee WHERE NOT EXISTS (
    SELECT FROM granted g, emails own JOIN emails other USING (person_id)
    WHERE g.action = 'grant.give' AND own.address = grantee.address
        AND (g.email = other.address OR EXISTS (SELECT FROM accounts WHERE seen_emails @> ARRAY[g.email, other.address])))
ORDER BY 1, 2

-- indexed_texts --
SELECT b.passage_id, b.text FROM passages p JOIN probes b ON b.passage_id = p.id WHERE p.unit_id = %(unit)s AND p.whole IS NOT NULL
