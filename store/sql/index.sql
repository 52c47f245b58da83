-- units --
SELECT id, unit_id FROM passages WHERE id = ANY(%(ids)s::bigint[])

-- copy_keywords --
COPY keywords (passage_id, unit_id, terms, weights) FROM STDIN

-- copy_probes --
COPY probes (passage_id, unit_id, digest, text) FROM STDIN
