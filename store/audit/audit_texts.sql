-- revisions_named --
SELECT DISTINCT r.id FROM unnest(%(items)s::text[], %(numbers)s::integer[]) AS cited (item, number)
JOIN items i ON i.public_id = cited.item JOIN revisions r ON r.item_id = i.id AND r.number = cited.number ORDER BY 1

-- any_erased --
SELECT EXISTS (SELECT FROM erased_revisions WHERE revision_id = ANY(%(revisions)s::bigint[]))

-- add_text --
INSERT INTO audit_texts VALUES (%(id)s, %(salt)s, %(text)s, ARRAY(
    SELECT unnest(%(shown)s::bigint[]) UNION SELECT revision_id FROM renditions WHERE id = ANY({descriptions.with_files})))

-- last_expired --
SELECT max(audit_id) FROM audit_texts t JOIN audit a ON a.id = t.audit_id WHERE a.at < now() - make_interval(days => %(days)s)

-- drop_through --
DELETE FROM audit_texts WHERE audit_id <= %(through)s

-- drop_texts --
DELETE FROM audit_texts WHERE audit_id = ANY(%(entries)s::bigint[])

-- intact --
-- The row locks keep these parsed texts from being erased until the transaction ends.
SELECT count(*) = (SELECT count(DISTINCT id) FROM unnest(%(renditions)s::bigint[]) AS id) FROM (
    SELECT FROM renditions n JOIN revision_contents c USING (revision_id) WHERE n.id = ANY(%(renditions)s::bigint[])
    ORDER BY c.revision_id FOR KEY SHARE OF c) AS locked

-- count_uses --
INSERT INTO item_uses AS w SELECT DISTINCT item_id, 1, now() FROM revisions WHERE id = ANY(%(revisions)s::bigint[])
ON CONFLICT (item_id) DO UPDATE SET weight = {claim_queue.recent_uses} + 1, at = now()

-- to_erase --
SELECT audit_id FROM audit_texts WHERE revisions && %(revisions)s::bigint[] OR text ~* %(pattern)s::text
UNION {user_content.own_texts} AND %(author_ids)s::text[] <> '{}'
UNION {user_content.saved_titles} ORDER BY 1

-- missing_texts --
WITH notices AS (
    SELECT a.action, c.about FROM audit a JOIN audit_contents c ON c.audit_id = a.id
    WHERE a.action IN ('text.expire', 'text.erase'))
SELECT audit_id FROM audit_contents WHERE about ? 'seal'
    AND audit_id > (SELECT coalesce(max((about->>'through')::bigint), 0) FROM notices)
EXCEPT SELECT audit_id FROM audit_texts
EXCEPT SELECT unnest(numbers(about->'entries')) FROM notices
ORDER BY 1
