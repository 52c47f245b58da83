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

-- count_query --
-- Counts for the asker's own teams. Counting for the teams whose sources answered would reveal those sources.
INSERT INTO query_counts AS q SELECT id, %(action)s, 1 FROM teams WHERE members && %(principals)s::text[] ORDER BY id
ON CONFLICT (team_id, action) DO UPDATE SET count = q.count + 1

-- rate --
INSERT INTO ratings (turn, helpful) VALUES (%(turn)s, %(helpful)s) ON CONFLICT (turn) DO UPDATE SET helpful = excluded.helpful
