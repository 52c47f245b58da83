-- behind --
SELECT revision_id FROM renditions WHERE id = ANY(%(renditions)s::bigint[] || ARRAY(
    SELECT rendition_id FROM unit_items WHERE unit_id = ANY(%(units)s::bigint[])))

-- is_shared --
-- Whether unit k is current, and the whole team can read it.
(SELECT true FROM units u JOIN items i ON i.id = u.item_id WHERE u.id = k.unit_id AND u.team_id = %(team)s AND u.until IS NULL
    AND (SELECT true FROM team_audiences WHERE team_id = u.team_id AND audience_id = i.audience_id))

-- stubs --
SELECT unit_id FROM subjects k WHERE record ? 'redirect' AND record->>'redirect' = ANY(%(addresses)s::text[]) AND {file_versions.is_shared}

-- naming --
SELECT (SELECT (record->'evidence'->'rendition')::bigint FROM claims WHERE unit_id = k.unit_id AND position = k.position)
FROM mentions k WHERE key = %(key)s AND named AND {file_versions.is_shared} LIMIT 1

-- answered_from --
SELECT unnest(renditions) FROM saved_answers WHERE id = %(id)s

-- record --
-- The same text may come to rest on other revisions. Either set accounts for all of it, so the latest is kept.
WITH new AS (
    SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb) AS new (path text, blob text, revisions bigint[], answers text[])
), stored AS (
    INSERT INTO file_versions AS v SELECT %(team)s, * FROM new
    ON CONFLICT (team_id, path, blob) DO UPDATE SET revisions = excluded.revisions, withdrawn = false
    WHERE v.withdrawn OR v.revisions <> excluded.revisions
    RETURNING revisions
)
INSERT INTO repo_inputs
SELECT %(team)s, id, (SELECT item_id FROM revisions r WHERE r.id = used.id)
FROM (SELECT DISTINCT unnest(revisions) FROM stored) AS used (id)
WHERE NOT EXISTS (SELECT FROM repo_inputs WHERE team_id = %(team)s AND revision_id = used.id OFFSET 0)

-- recorded --
SELECT path, blob FROM file_versions WHERE team_id = %(team)s AND withdrawn = %(withdrawn)s

-- teams_holding --
SELECT name FROM teams WHERE id IN (
    SELECT team_id FROM repo_inputs WHERE item_id = ANY(%(items)s::bigint[])
    UNION SELECT team_id FROM exposures WHERE item_id = ANY(%(items)s::bigint[]))
ORDER BY name

-- deferred --
SELECT count(DISTINCT item_id) FROM repo_inputs WHERE team_id = %(team)s AND deferred

-- request_full_check --
INSERT INTO history_checks (team_id) SELECT id FROM teams WHERE committed IS NOT NULL

-- unrecorded_teams --
SELECT name FROM teams WHERE unrecorded AND committed IS NOT NULL

-- take_reparsed --
WITH taken AS (DELETE FROM reparsed_items RETURNING item_id),
    marked AS (UPDATE repo_inputs SET reparsed = true WHERE item_id = ANY(ARRAY(TABLE taken)) RETURNING team_id, item_id)
INSERT INTO history_checks (team_id, item_id) SELECT DISTINCT team_id, item_id FROM marked

-- state --
-- A hash of all that can withdraw an item of team t without changing the item.
md5(concat_ws(' ',
    ARRAY(SELECT audience_id FROM team_audiences WHERE team_id = t.id ORDER BY 1),
    (SELECT max(since) FROM memberships WHERE principal = ANY(t.members || ('team:' || t.name))),
    (SELECT max(at) FROM hidden),
    ARRAY(SELECT id FROM sources WHERE removed_at IS NULL ORDER BY 1),
    ARRAY(SELECT id FROM holds WHERE released_at IS NULL ORDER BY 1),
    (SELECT max(id) FROM erasures)))

-- due --
SELECT state, unrecorded, checks, deletions OR unrecorded AS deletions,
    CASE WHEN NOT (deletions OR unrecorded OR state <> history_state) THEN ARRAY(
        SELECT DISTINCT item_id FROM history_checks c WHERE team_id = t.id
            AND EXISTS (SELECT FROM repo_inputs WHERE item_id = c.item_id AND team_id = t.id OFFSET 0)) END AS items
FROM teams t, LATERAL (SELECT {file_versions.state} AS state) now, LATERAL (
    SELECT coalesce(array_agg(id), '{}') AS checks, coalesce(bool_or(item_id IS NULL), false) AS deletions
    FROM history_checks WHERE team_id = t.id) asked
WHERE t.id = %(team)s

-- checked --
-- Items that wait to be derived are checked again.
WITH done AS (DELETE FROM history_checks WHERE id = ANY(%(checks)s::bigint[])),
    again AS (INSERT INTO history_checks (team_id, item_id) SELECT %(team)s, unnest(%(waiting)s::bigint[])),
    cleared AS (DELETE FROM file_versions WHERE team_id = %(team)s AND withdrawn)
UPDATE teams SET history_state = %(state)s WHERE id = %(team)s AND history_state <> %(state)s

-- in_scope --
p.team_id = %(team)s AND (%(items)s::bigint[] IS NULL OR p.item_id = ANY(%(items)s::bigint[]))

-- taken_away --
-- Whether item o, which is not live, was taken away here and not merely deleted at its origin.
(
    o.public_id IN (SELECT public_id FROM hidden UNION ALL SELECT public_id FROM held_back WHERE cause <> 'personal')
    OR p.revision_id IN (SELECT revision_id FROM held_back)
    OR (SELECT bool_and(s.removed_at IS NOT NULL) OR max(s.removed_at) > ended.observed_at - interval '1 hour'
        FROM sightings g JOIN sources s ON s.id = g.source_id WHERE g.source_id = ANY(ARRAY(SELECT id FROM sources)) AND g.item_id = o.id)
    -- Its folder, or the file itself, has become a source of its own.
    OR EXISTS (
        SELECT FROM sources s, revision_contents c
        WHERE c.revision_id = p.revision_id AND s.removed_at IS NULL AND starts_with(s.location, o.origin || '/')
            AND starts_with(o.origin || '/' || (c.about->>'path') || '/', s.location || '/'))
)

-- withdrawn --
-- The revisions that a team's history may no longer draw on. Of an `edited` one, only what the current one lacks.
-- Grants count as they were last stated: one that has only lapsed withdraws nothing.
WITH members AS MATERIALIZED (SELECT principals FROM jsonb_to_recordset(%(members)s::jsonb) AS m (principals text[])),
inputs AS MATERIALIZED (
    SELECT p.*, i.head_id, i.live, i.pending, i.audience_id, i.anchor_id, i.team_id AS item_team
    FROM repo_inputs p JOIN items i ON i.id = p.item_id WHERE {file_versions.in_scope}
), closed AS MATERIALIZED (
    SELECT id FROM (SELECT audience_id FROM inputs EXCEPT SELECT audience_id FROM team_audiences WHERE team_id = %(team)s) AS a (id)
    WHERE EXISTS (SELECT FROM members m WHERE NOT EXISTS (
        SELECT FROM ({access.stated}) g WHERE g.audience_id = a.id AND g.principal = ANY(m.principals)))
), purged AS (SELECT unnest(items) FROM erasures WHERE finished_at IS NULL),
judged AS (
    SELECT p.item_id AS item, p.revision_id AS revision, p.head_id AS head, p.pending, CASE
        WHEN p.revision_id IN (SELECT revision_id FROM erased_revisions) THEN 'erased'
        WHEN p.reparsed OR p.audience_id IS NULL OR p.audience_id IN (TABLE closed) THEN 'closed'
        WHEN p.item_team <> %(team)s AND p.item_id NOT IN (
            SELECT i.id FROM saved_answers s JOIN ({access.items_of}) i ON i.rendition_id = ANY(s.renditions)
            WHERE s.team_id = %(team)s) THEN 'closed'
        WHEN NOT p.live THEN (
            -- A correction ends with the item that it corrects, and for the same reason.
            SELECT 'closed' FROM items o JOIN revisions ended ON ended.id = o.head_id
            WHERE o.id IN (p.item_id, p.anchor_id) AND NOT o.live AND (
                -- A file that is held back for what an edit brought has not been deleted.
                (%(deletions)s AND NOT EXISTS (
                    SELECT FROM held_back, holdings h WHERE public_id = o.public_id AND h.item_id = o.id AND h.revision_id IS NOT NULL))
                OR p.deferred OR o.id IN (TABLE purged) OR {file_versions.taken_away}
                OR EXISTS (SELECT FROM members WHERE NOT was_among(coalesce(
                    (SELECT principals FROM past_readers WHERE revision_id = p.revision_id),
                    readers_at(o.audience_id, ended.observed_at)), members.principals)))
            LIMIT 1)
        WHEN p.revision_id <> p.head_id AND (p.item_id IN (TABLE purged) OR EXISTS (
            SELECT FROM members m WHERE NOT EXISTS (
                SELECT FROM past_readers WHERE revision_id = p.revision_id AND was_among(principals, m.principals)))) THEN 'edited'
    END AS cause FROM inputs p
)
SELECT * FROM judged WHERE cause IS NOT NULL

-- defer --
UPDATE repo_inputs p SET deferred = NOT deferred
WHERE {file_versions.in_scope} AND deferred <> (revision_id IN (SELECT unnest(%(revisions)s::bigint[])))

-- outdate_pages --
INSERT INTO stale_keys SELECT team_id, array_agg(DISTINCT key) FROM pages, unnest(revisions) AS revision
WHERE team_id = %(team)s AND revision IN (SELECT unnest(%(revisions)s::bigint[])) GROUP BY team_id

-- drawing_on --
SELECT path, blob, array_agg(revision) AS revisions FROM file_versions, unnest(revisions) AS revision
WHERE team_id = %(team)s AND NOT withdrawn AND revision IN (SELECT unnest(%(revisions)s::bigint[])) GROUP BY 1, 2

-- of_removed_answers --
SELECT path, blob FROM file_versions WHERE team_id = %(team)s AND NOT withdrawn AND answers <> '{}'
    AND NOT answers <@ ARRAY(SELECT left(id, 8) FROM saved_answers WHERE team_id = %(team)s)

-- texts --
-- A revision's parsed text, and the other words that pages may take from it.
SELECT c.revision_id AS revision, coalesce(n.text, '') AS text, concat_ws(' ', c.about->>'path', c.about->>'author',
    n.outline->>'title', jsonb_path_query_array(n.outline, '$.blocks[*].links[*].url')) AS names
FROM revision_contents c LEFT JOIN LATERAL (
    SELECT * FROM renditions WHERE revision_id = c.revision_id AND error IS NULL ORDER BY id DESC LIMIT 1) n ON true
WHERE c.revision_id = ANY(%(revisions)s::bigint[])

-- withdraw --
UPDATE file_versions SET withdrawn = true
FROM unnest(%(paths)s::text[], %(blobs)s::text[]) AS gone (p, b) WHERE (team_id, path, blob) = (%(team)s, p, b)

-- carry_forward --
-- These versions hold nothing of the replaced revisions that the current ones lack, so they now rest on those.
WITH pairs AS (SELECT * FROM unnest(%(replaced)s::bigint[], %(heads)s::bigint[]) AS pair (replaced, head))
SELECT path, blob, answers, array_agg(DISTINCT coalesce(head, revision)) AS revisions
FROM unnest(%(paths)s::text[], %(blobs)s::text[]) AS kept (p, b) JOIN file_versions ON (team_id, path, blob) = (%(team)s, p, b)
CROSS JOIN unnest(revisions) AS revision LEFT JOIN pairs ON replaced = revision
GROUP BY 1, 2, 3

-- settle_inputs --
WITH used AS (SELECT DISTINCT unnest(revisions) AS revision_id FROM ({file_versions.drawing_on}) v),
    reset AS (UPDATE repo_inputs SET reparsed = false WHERE team_id = %(team)s AND reparsed AND revision_id IN (TABLE used))
DELETE FROM repo_inputs WHERE team_id = %(team)s AND revision_id IN (SELECT unnest(%(revisions)s::bigint[]) EXCEPT TABLE used)

-- order_rewrite --
WITH done AS (DELETE FROM exposures WHERE team_id = %(team)s)
UPDATE teams SET rewritten = %(mark)s, unrecorded = false WHERE id = %(team)s

-- exposed --
-- What a team's repo may have drawn on before versions were recorded. An erased revision has no `about`.
SELECT r.id, i.kind, c.about - 'details' AS about,
    (SELECT outline->>'title' FROM renditions WHERE revision_id = r.id AND i.kind = 'file' ORDER BY id LIMIT 1) AS title
FROM exposures e JOIN items i ON i.id = e.item_id JOIN revisions r ON r.item_id = i.id AND r.seal IS NOT NULL
LEFT JOIN revision_contents c ON c.revision_id = r.id WHERE e.team_id = %(team)s ORDER BY i.live, r.id

-- holding_name --
SELECT revision_id FROM renditions n JOIN revision_contents c USING (revision_id)
WHERE revision_id = ANY(%(revisions)s::bigint[]) AND strpos(
    lower(translate(concat_ws(' ', n.text, n.outline->>'title', c.about->>'path'), '_-', '  ')), lower(translate(%(name)s, '_-', '  '))) > 0
LIMIT 1

-- behind_answers --
SELECT left(s.id, 8) AS answer, array_agg(n.revision_id) AS revisions
FROM saved_answers s JOIN renditions n ON n.id = ANY(s.renditions) WHERE s.team_id = %(team)s GROUP BY 1
