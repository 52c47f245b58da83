-- last_audit --
SELECT id, hash FROM audit ORDER BY id DESC LIMIT 1

-- append_audit --
WITH entry AS (INSERT INTO audit VALUES (%(id)s, %(at)s, %(action)s, %(seal)s, %(hash)s))
INSERT INTO audit_contents VALUES (%(id)s, %(salt)s, %(about)s)
