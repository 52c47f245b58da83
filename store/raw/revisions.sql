-- last_numbers --
SELECT id, (SELECT coalesce(max(number), 0) FROM revisions WHERE item_id = wanted.id) AS number
FROM unnest(%(items)s::bigint[]) AS wanted (id)

-- held --
-- One look-up for each, whatever statistics that lag behind a large read would suggest.
SELECT item AS item_id, revision_id, blob, about FROM unnest(%(items)s::bigint[]) AS item,
    LATERAL (SELECT * FROM holdings JOIN revision_contents USING (revision_id) WHERE item_id = item OFFSET 0) held

-- copy_revisions --
COPY revisions FROM STDIN

-- copy_contents --
COPY revision_contents FROM STDIN
