-- ratings --
SELECT count(*) FILTER (WHERE helpful) AS helpful, count(*) FILTER (WHERE NOT helpful) AS wrong FROM ratings

-- add_gap --
INSERT INTO gaps VALUES (%(digest)s, %(question)s, current_date, 1)
ON CONFLICT (digest) DO UPDATE SET day = excluded.day, count = gaps.count + 1

-- drop_gap --
DELETE FROM gaps WHERE digest = %(digest)s

-- gaps --
SELECT question, day, count FROM gaps WHERE day >= current_date - %(days)s::integer ORDER BY count DESC, digest

-- expire --
WITH unanswered AS (DELETE FROM gaps WHERE day < current_date - %(gap_days)s::integer),
    unsent AS (DELETE FROM outbox WHERE at < now() - make_interval(days => %(days)s))
DELETE FROM turns WHERE at < now() - make_interval(days => %(days)s)
