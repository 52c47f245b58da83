-- person --
SELECT person_id FROM emails WHERE address = %(email)s

-- add_person --
WITH person AS (INSERT INTO people DEFAULT VALUES RETURNING id)
INSERT INTO emails SELECT %(email)s, id FROM person RETURNING person_id

-- set_role --
-- Under every address of theirs, or a demotion would leave the role in place under an alias.
UPDATE people SET role = %(role)s, reads_all = reads_all AND %(role)s = 'compliance'
WHERE id IN (SELECT person_id FROM emails WHERE address IN ({directory.addresses}))

-- add --
WITH expired AS (DELETE FROM tokens WHERE kind <> 'api' AND expires_at < now())
INSERT INTO tokens (person_id, digest, kind, expires_at, self_made)
VALUES (%(person)s, %(digest)s, %(kind)s, now() + %(lifetime)s, %(self_made)s) RETURNING id

-- note_sign_in --
-- A link counts too, since an admin gave it, and it is the way in while the provider is down.
UPDATE people SET sign_in_by = now() + %(period)s
WHERE id IN (SELECT person_id FROM emails WHERE address IN ({directory.addresses})) AND (%(at_provider)s OR sign_in_by IS NOT NULL)

-- sign_in_by --
-- When token t pauses unless its owner signs in again.
(SELECT sign_in_by FROM people WHERE id = t.person_id AND t.self_made)

-- is_paused --
SELECT {tokens.sign_in_by} <= now() FROM tokens t WHERE digest = %(digest)s AND {tokens.valid}

-- revoke --
UPDATE tokens SET revoked_at = coalesce(revoked_at, now())
WHERE id = %(id)s AND (%(email)s::text IS NULL OR person_id IN (
    SELECT person_id FROM emails WHERE address IN ({directory.addresses})))

-- valid --
revoked_at IS NULL AND expires_at > now()

-- end --
UPDATE tokens t SET revoked_at = now() WHERE digest = %(digest)s AND kind = %(kind)s AND {tokens.valid}
RETURNING (SELECT min(address) FROM emails WHERE person_id = t.person_id)

-- end_all --
UPDATE tokens SET revoked_at = now() WHERE {tokens.valid} AND person_id IN (
    SELECT person_id FROM emails WHERE address IN ({directory.addresses}))

-- holders --
-- The addresses that have a valid token and a deactivated account.
SELECT DISTINCT address FROM tokens JOIN emails USING (person_id) WHERE {tokens.valid} AND EXISTS (
    SELECT FROM accounts own JOIN accounts other ON other.seen_emails && own.seen_emails
    WHERE own.seen_emails @> ARRAY[address] AND other.standing = 'deactivated')

-- issued --
SELECT t.id, (SELECT min(address) FROM emails WHERE person_id = p.id) AS email, p.role, t.kind, t.created_at,
    t.expires_at, t.revoked_at, {tokens.sign_in_by} AS sign_in_by
FROM tokens t JOIN people p ON p.id = t.person_id
WHERE (t.kind = 'api' OR (t.kind = 'session' AND {tokens.valid}))
    AND (%(email)s::text IS NULL OR p.id IN (SELECT person_id FROM emails WHERE address IN ({directory.addresses})))
ORDER BY t.id

-- bearer --
SELECT min(e.address) FROM tokens t JOIN emails e USING (person_id)
WHERE t.digest = %(digest)s AND t.kind = %(kind)s AND {tokens.valid} AND coalesce({tokens.sign_in_by} > now(), true)

-- role_of --
-- The widest under any of their addresses, as the roles sort that way.
SELECT coalesce(min(p.role), 'employee') FROM emails e JOIN people p ON p.id = e.person_id
WHERE e.address IN ({directory.addresses})

-- admin_addresses --
SELECT e.address FROM emails e JOIN people p ON p.id = e.person_id WHERE p.role = 'admin'
