-- digests --
SELECT sha256(salt || convert_to(address, 'UTF8')) AS digest FROM installation, ({directory.addresses}) AS own

-- includes --
SELECT EXISTS (SELECT FROM disabled_addresses WHERE digest IN ({disabled.digests}))

-- add --
INSERT INTO disabled_addresses {disabled.digests} ON CONFLICT DO NOTHING

-- remove --
DELETE FROM disabled_addresses WHERE digest IN ({disabled.digests})
