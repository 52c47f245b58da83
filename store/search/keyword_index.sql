-- units --
SELECT id, unit_id FROM passages WHERE id = ANY(%(ids)s::bigint[])

-- copy_keywords --
COPY keywords (passage_id, unit_id, terms, weights) FROM STDIN (FORMAT BINARY)

-- copy_probes --
COPY probes (passage_id, unit_id, digest, text) FROM STDIN

-- flush_pending --
-- Until this, or a vacuum, each term of each search reads through the newest entries one by one.
SELECT gin_clean_pending_list(indexrelid) FROM pg_index JOIN pg_class c ON c.oid = indexrelid
WHERE indrelid = 'keywords'::regclass AND c.relam = (SELECT oid FROM pg_am WHERE amname = 'gin')
