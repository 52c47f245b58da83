-- discard --
DELETE FROM inbox WHERE id = ANY(%(ids)s::bigint[])

-- add --
INSERT INTO inbox (source_id, payload) VALUES (%(source)s, %(payload)s)

-- due --
SELECT id, payload, tries FROM inbox WHERE source_id = %(source)s AND due_at <= now() ORDER BY id LIMIT %(limit)s

-- retry_later --
UPDATE inbox SET tries = tries + 1, due_at = now() + make_interval(secs => %(seconds)s) WHERE id = ANY(%(ids)s::bigint[])

-- size --
SELECT count(*) FROM inbox WHERE source_id = %(source)s

-- has_due --
SELECT EXISTS (
    SELECT FROM inbox JOIN sources s ON s.id = source_id WHERE s.id = %(source)s AND NOT s.paused AND due_at <= now())
