-- hashes_at --
SELECT (SELECT hash FROM revisions WHERE id = %(revisions)s) AS revisions, (SELECT hash FROM audit WHERE id = %(audit)s) AS audit

-- last_revision --
SELECT id, hash FROM revisions ORDER BY id DESC LIMIT 1
