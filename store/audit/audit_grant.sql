-- set_grant --
UPDATE people SET reads_all = %(given)s
WHERE id IN (SELECT person_id FROM emails WHERE address IN ({directory.addresses}))
    AND CASE WHEN %(given)s THEN role = 'compliance' ELSE reads_all END

-- grantees --
SELECT e.address FROM emails e JOIN people p ON p.id = e.person_id WHERE p.reads_all AND p.role = 'compliance' ORDER BY 1

-- has_grant --
SELECT EXISTS (SELECT FROM ({audit_grant.grantees}) g WHERE address IN ({directory.addresses}))
