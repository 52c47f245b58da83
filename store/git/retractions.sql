-- noted --
SELECT transaction_id FROM retractions

-- are_noted --
SELECT EXISTS (TABLE retractions) OR EXISTS ({erasure.unfinished})

-- forget --
DELETE FROM retractions WHERE transaction_id = ANY(%(ids)s::bigint[])

-- has_closed --
SELECT EXISTS (SELECT FROM team_audiences WHERE team_id = %(team)s AND audience_id <> ALL(%(shared)s::bigint[]))
