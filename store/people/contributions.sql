-- accounts_of --
-- Files that were stored without their owner's address go by the name, if the directory has only one such person.
SELECT id, account FROM (
    SELECT n.id, CASE
        WHEN c.about->'details' ? 'ts' AND starts_with(c.about->>'key', 'slack:') THEN (
            SELECT 'slack:' || split_part(c.about->>'key', ':', 2) || ':' || coalesce(m->>'user', m #>> '{comment,user}')
            FROM blobs b, LATERAL (SELECT {contributions.content}->'message' AS m OFFSET 0) parsed WHERE b.digest = c.blob)
        WHEN starts_with(c.about->>'key', 'drive:') THEN (
            SELECT 'email:' || address FROM coalesce(c.about->'details'->>'owner', (
                SELECT min(email) FROM accounts WHERE name = c.about->>'author' AND principal NOT LIKE 'slack:%%'
                HAVING count(DISTINCT email) = 1)) AS address
            WHERE address NOT LIKE '%%.gserviceaccount.com')
        END AS account
    FROM unnest(%(ids)s::bigint[]) AS wanted (id), LATERAL (SELECT id, revision_id FROM renditions WHERE id = wanted.id LIMIT 1) n,
        LATERAL (SELECT about, blob FROM revision_contents WHERE revision_id = n.revision_id LIMIT 1) c
    OFFSET 0
) found WHERE account IS NOT NULL

-- content --
-- The message in blob b. Postgres's JSON refuses two of the escapes that Slack's may hold.
regexp_replace(convert_from(b.content, 'UTF8'), '\\u(0000|d[89a-f])', '\\u0020', 'g')::jsonb

-- renew --
WITH given AS (SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb) AS given (id bigint, keys text[])),
    dropped AS (DELETE FROM contributions WHERE unit_id IN (SELECT id FROM given)),
    keyed AS (
        UPDATE units u SET keys = ARRAY(SELECT DISTINCT unnest(u.keys || given.keys)) FROM given
        WHERE u.id = given.id AND given.keys <> '{}' RETURNING u.team_id, given.keys)
INSERT INTO stale_keys TABLE keyed

-- is_shared --
(SELECT {wiki_reader.shared} FROM (
    SELECT team_id, (SELECT audience_id FROM items WHERE id = item_id) FROM units WHERE id = k.unit_id) u)

-- shown --
-- The contributions that the reader may see. No review or draft rule may have cut their text.
SELECT k.*, {contributions.is_shared} AS shared FROM contributions k
WHERE {access.said} AND {access.is_readable} AND (
    SELECT true FROM cuts c WHERE c.unit_id = k.unit_id AND c.rendition_id = ANY(k.renditions) AND coalesce(c.span && k.span, true)
    LIMIT 1) IS NULL

-- name_keys --
-- This and the next three skip from one value of an index to the next, since each has many rows.
WITH RECURSIVE found (key) AS (
    SELECT min(name_key) FROM contributions WHERE name_key >= %(start)s
    UNION ALL SELECT (SELECT min(name_key) FROM contributions WHERE name_key > key) FROM found WHERE key IS NOT NULL)
SELECT key FROM found WHERE key IS NOT NULL LIMIT %(limit)s

-- accounts_named --
WITH RECURSIVE found (key, value) AS (
    SELECT key COLLATE "C", (SELECT min(account) FROM contributions WHERE name_key = key) FROM {wiki_reader.wanted}
    UNION ALL
    SELECT key, (SELECT min(account) FROM contributions WHERE name_key = key AND account > value) FROM found WHERE value IS NOT NULL)
SELECT DISTINCT value FROM found WHERE value IS NOT NULL

-- channels_named --
WITH RECURSIVE found (key, value) AS (
    SELECT key COLLATE "C", (SELECT min(origin) FROM contributions WHERE channel_key = key) FROM {wiki_reader.wanted}
    UNION ALL
    SELECT key, (SELECT min(origin) FROM contributions WHERE channel_key = key AND origin > value) FROM found WHERE value IS NOT NULL)
SELECT DISTINCT value FROM found WHERE value IS NOT NULL

-- all_channels --
WITH RECURSIVE found (value) AS (
    SELECT min(origin) FROM contributions
    UNION ALL SELECT (SELECT min(origin) FROM contributions WHERE origin > value) FROM found WHERE value IS NOT NULL)
SELECT value FROM found WHERE value IS NOT NULL

-- identities --
-- A title is the account's own, since the reader may have no access to the sources of the person's other accounts.
SELECT wanted.account, coalesce(own.title, '') AS title, coalesce(own.standing = 'deactivated', false) AS has_left,
    own.principal IS NOT NULL AS is_listed,
    wanted.account || ARRAY(
        SELECT unnest(('email:' || address) || ARRAY(
            SELECT principal FROM accounts WHERE seen_emails @> ARRAY[address] AND email = address AND principal LIKE 'slack:%%'))
        FROM ({directory.addresses_of}) known WHERE address IS NOT NULL) AS accounts
FROM unnest(%(accounts)s::text[]) AS wanted (account)
LEFT JOIN LATERAL (
    SELECT * FROM accounts WHERE principal = wanted.account
    UNION ALL
    SELECT * FROM accounts WHERE starts_with(wanted.account, 'email:') AND seen_emails @> ARRAY[substr(wanted.account, 7)]
        AND email = substr(wanted.account, 7) AND principal NOT LIKE 'slack:%%'
    ORDER BY as_of DESC, principal, title LIMIT 1
) own ON true, LATERAL (
    SELECT CASE WHEN starts_with(wanted.account, 'email:') THEN substr(wanted.account, 7) ELSE own.email END AS email) given

-- for_each_key --
SELECT unit_id, shared, record::text FROM {wiki_reader.wanted}, LATERAL

-- by_accounts --
{contributions.for_each_key} (
    SELECT * FROM ({contributions.shown}) k WHERE account = wanted.key AND shared = %(shared)s
    ORDER BY weight > 0 DESC, time DESC, tiebreak DESC, kind DESC LIMIT %(limit)s) found

-- files_of --
{contributions.for_each_key} (
    SELECT * FROM ({contributions.shown}) k WHERE account = wanted.key AND kind IN ('owner', 'author') AND shared = %(shared)s
    ORDER BY time DESC, tiebreak LIMIT %(limit)s) found

-- in_channels --
{contributions.for_each_key} (
    SELECT * FROM ({contributions.shown}) k WHERE origin = wanted.key AND kind = %(kind)s AND shared = %(shared)s
        AND starts_with(to_char(said, 'YYYY-MM'), %(period)s)
    ORDER BY time DESC, tiebreak DESC LIMIT %(limit)s) found

-- in_units --
SELECT unit_id, shared, record::text FROM ({contributions.shown}) k WHERE unit_id = ANY(%(units)s::bigint[])
ORDER BY time, tiebreak, kind, account

-- answers_by_month --
SELECT to_char(said, 'YYYY-MM') AS month, count(*) FROM ({contributions.shown}) k
WHERE origin = %(origin)s AND kind = 'answer' AND shared = %(shared)s GROUP BY 1

-- listed_purpose --
-- The list repeats the message that set the purpose, so it says nothing once such a message is hidden or rejected.
SELECT t.purpose FROM audiences a JOIN audience_statements t ON t.audience_id = a.id
WHERE a.key = %(origin)s AND t.purpose <> '' AND NOT EXISTS (
        SELECT FROM contributions k JOIN cuts c ON c.unit_id = k.unit_id AND c.rendition_id = ANY(k.renditions)
        WHERE k.origin = a.key AND k.kind = 'purpose')
    AND NOT EXISTS (
        SELECT FROM hidden JOIN items i USING (public_id) JOIN revisions r ON r.item_id = i.id JOIN renditions n ON n.revision_id = r.id
        WHERE i.origin = a.key AND starts_with(n.text, 'Channel purpose: '))
ORDER BY t.as_of DESC, t.purpose LIMIT 1

-- subjects --
-- A phrase counts if it is written as a name, its thread is about it, or it opens the claim. Only of the last is it in doubt.
SELECT found.* FROM (
    SELECT key, CASE WHEN weight = 3 AND NOT named THEN name END AS doubtful, unit_id, position FROM mentions
    WHERE unit_id = ANY(%(units)s::bigint[]) AND weight > 0 AND (named OR weight > 1)
    UNION
    SELECT key, NULL, unit_id, (placement->'position')::integer FROM entities, jsonb_array_elements(record->'placements') AS placement
    WHERE unit_id = ANY(%(units)s::bigint[]) AND record->>'type' <> 'person'
) found JOIN claims c USING (unit_id, position)
WHERE c.standing IN ('open', 'approved') AND {access.said}
    AND (c.record->'evidence'->'rendition')::bigint IN (SELECT unnest(%(renditions)s::bigint[]))

-- document_keys --
SELECT unit_id, record->>'key' AS key FROM subjects WHERE unit_id = ANY(%(units)s::bigint[])

-- owners --
SELECT DISTINCT account FROM contributions WHERE origin IS NULL AND unit_id = ANY(ARRAY(
    SELECT unit_id FROM {wiki_reader.wanted} JOIN subjects ON keys @> ARRAY[wanted.key]))
