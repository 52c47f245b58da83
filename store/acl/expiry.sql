-- renew --
UPDATE sources SET trusted_until = %(restricted)s, company_trusted_until = %(company)s WHERE id = %(source)s

-- all --
SELECT id AS source, paused, trusted_until AS restricted_until,
    coalesce(company_trusted_until, trusted_until) AS company_until, now()
FROM sources WHERE removed_at IS NULL AND trusted_until IS NOT NULL

-- one --
{expiry.all} AND id = %(source)s
