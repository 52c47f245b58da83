-- add --
-- Under the key of the page that it continues, so that they are written and dropped together.
INSERT INTO pages VALUES (%(team)s, %(slug)s, %(key)s, %(title)s, 'part', '', '{}', %(consulted)s::text[], %(markdown)s, %(git_hash)s,
    false, 0, NULL, %(revisions)s::bigint[])
ON CONFLICT DO NOTHING
