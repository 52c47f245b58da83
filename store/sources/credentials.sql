-- stored --
SELECT 'the credentials of ' || name AS what, secrets AS locked, 'bible source add ' || kind AS command, name
FROM sources WHERE secrets IS NOT NULL
UNION ALL
SELECT 'the file passwords of ' || name, passwords, 'bible source password', name
FROM sources WHERE passwords IS NOT NULL
UNION ALL
SELECT 'the credentials of the remote of ' || t.name, r.secret, 'bible team remote', t.name
FROM remotes r JOIN teams t ON t.id = r.team_id WHERE r.secret IS NOT NULL
ORDER BY 1
