-- last_numbers --
SELECT id, (SELECT coalesce(max(number), 0) FROM revisions WHERE item_id = wanted.id) AS number
FROM unnest(%(items)s::bigint[]) AS wanted (id)

-- copy_revisions --
COPY revisions FROM STDIN

-- copy_contents --
COPY revision_contents FROM STDIN

-- in_sources --
-- The revisions of these items that some source has. OFFSET 0 keeps it to one look-up for each item, even with stale
-- statistics.
SELECT item AS item_id, revision_id, blob, about FROM unnest(%(items)s::bigint[]) AS item,
    LATERAL (SELECT * FROM holdings JOIN revision_contents USING (revision_id) WHERE item_id = item OFFSET 0) held
