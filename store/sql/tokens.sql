-- person --
SELECT person_id FROM emails WHERE address = %(email)s

-- add_person --
WITH person AS (INSERT INTO people DEFAULT VALUES RETURNING id)
INSERT INTO emails SELECT %(email)s, id FROM person RETURNING person_id

-- set_role --
UPDATE people SET role = %(role)s WHERE id = %(person)s

-- add --
INSERT INTO tokens (person_id, digest) VALUES (%(person)s, %(digest)s) RETURNING id

-- revoke --
UPDATE tokens SET revoked_at = coalesce(revoked_at, now()) WHERE id = %(id)s

-- issued --
SELECT t.id, (SELECT min(address) FROM emails WHERE person_id = p.id) AS email, p.role, t.created_at, t.revoked_at
FROM tokens t JOIN people p ON p.id = t.person_id ORDER BY t.id

-- bearer --
SELECT min(e.address) FROM tokens t JOIN emails e USING (person_id)
WHERE t.digest = %(digest)s AND t.revoked_at IS NULL AND (t.expires_at IS NULL OR t.expires_at > now())
