-- set_passwords --
UPDATE sources SET passwords = %(passwords)s WHERE id = %(id)s
