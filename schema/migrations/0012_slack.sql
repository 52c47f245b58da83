-- A limit on company-wide access from a source that is not syncing.

-- After this, even what a live source has opened to all employees is closed.
ALTER TABLE sources ADD company_trusted_until timestamptz;
UPDATE sources SET company_trusted_until = trusted_until + interval '13 days';

-- Whether the grant lasts until its source's company_trusted_until, and not only its trusted_until.
ALTER TABLE grants ADD company_wide boolean NOT NULL DEFAULT false;
UPDATE grants g SET company_wide = true, source_id = t.source_id
FROM audience_statements t JOIN sources s ON s.id = t.source_id
WHERE t.audience_id = g.audience_id AND g.source_id IS NULL AND s.removed_at IS NULL AND s.trusted_until IS NOT NULL
    AND NOT EXISTS (
        SELECT FROM audience_statements newer JOIN sources export ON export.id = newer.source_id
        WHERE newer.audience_id = t.audience_id AND export.removed_at IS NULL AND export.kind = 'slack-export'
            AND newer.as_of[1] > t.as_of[1] AND newer.as_of[2] > t.as_of[2]);
