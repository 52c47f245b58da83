-- add_turn --
INSERT INTO turns (id, asker, renditions, record) VALUES (%(id)s, %(asker)s, {descriptions.with_files}, %(record)s::jsonb)

-- turn --
SELECT record::text FROM turns WHERE id = %(id)s AND asker = %(asker)s AND at >= now() - make_interval(days => %(days)s)

-- may_save --
SELECT members && %(principals)s::text[] OR owner IN ({directory.addresses}) FROM teams WHERE id = %(team)s

-- save --
INSERT INTO saved_answers (id, team_id, key, saver, renditions, cited, record)
VALUES (%(id)s, %(team)s, %(key)s, %(saver)s, {descriptions.with_files}, %(cited)s, %(record)s::jsonb)
ON CONFLICT (id) DO UPDATE SET team_id = excluded.team_id, key = excluded.key, record = excluded.record

-- is_saver --
SELECT true FROM saved_answers WHERE id = %(id)s AND saver IN ({directory.addresses})

-- unsave --
DELETE FROM saved_answers WHERE id = %(id)s

-- saved_from --
SELECT unnest(renditions) FROM saved_answers WHERE id = %(id)s
