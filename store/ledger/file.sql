-- own_position --
SELECT position FROM ledger WHERE id = %(id)s AND NOT replayed

-- lines_after --
SELECT id, line FROM ledger WHERE position > %(position)s ORDER BY position
