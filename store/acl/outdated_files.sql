-- last_current --
-- When revision r, under the ACL of i, was last known to be current.
-- The edit may have been made at any time since the last sync, so readers who came after that do not count.
greatest(r.observed_at, (
    SELECT max(CASE WHEN s.kind = 'uploads' THEN now() ELSE s.synced_at END)
    FROM audience_statements t JOIN sources s ON s.id = t.source_id WHERE t.audience_id = i.audience_id))

-- readers --
SELECT p.outdated_for AS before, t.principals, t.expiring, a.downloaders, s.domain,
    ARRAY(SELECT principal FROM grants WHERE audience_id = h.audience_id) AS old_principals
FROM holdings h JOIN past_readers p USING (revision_id) JOIN sources s ON s.id = h.source_id
JOIN audiences a ON a.key = %(audience)s JOIN audience_statements t ON t.audience_id = a.id AND t.source_id = s.id
WHERE h.source_id = %(source)s AND h.item_id = (SELECT id FROM items WHERE public_id = %(id)s)

-- members --
SELECT principal, array_agg(member) AS members FROM memberships
WHERE principal = ANY(%(groups)s::text[]) AND until IS NULL GROUP BY principal

-- clear --
DELETE FROM past_readers WHERE outdated_for IS NOT NULL AND revision_id = ANY(ARRAY(
    SELECT revision_id FROM holdings WHERE source_id + 0 = %(source)s AND item_id = ANY(ARRAY({item_lookup.by_public_ids}))))

-- record_readers --
-- Records who could read the stored revision. Only the first read that finds it outdated does so.
INSERT INTO past_readers AS p
SELECT r.id, readers_at(i.audience_id, {outdated_files.last_current}), readers_at(i.audience_id, %(started)s)
FROM holdings i JOIN revisions r ON r.id = i.revision_id
WHERE i.source_id = %(source)s AND i.item_id = (SELECT id FROM items WHERE public_id = %(id)s)
ON CONFLICT (revision_id) DO UPDATE SET principals = excluded.principals, outdated_for = excluded.outdated_for
WHERE p.outdated_for IS NULL
