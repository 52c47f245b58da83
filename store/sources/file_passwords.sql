-- set_passwords --
UPDATE sources SET passwords = %(passwords)s WHERE id = %(id)s

-- at_location --
SELECT passwords FROM sources WHERE location = %(location)s AND passwords IS NOT NULL
