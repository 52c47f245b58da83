-- claim --
WITH expired AS (DELETE FROM bot_requests WHERE at < now() - make_interval(days => %(days)s))
INSERT INTO bot_requests (stamp, place) VALUES (%(stamp)s, %(place)s) ON CONFLICT DO NOTHING

-- add_answer --
WITH expired AS (DELETE FROM bot_answers WHERE at < now() - make_interval(days => %(days)s))
INSERT INTO bot_answers (turn, asker, thread, addressee) VALUES (%(turn)s, %(asker)s, %(thread)s, %(addressee)s)

-- seen --
-- The answers that this account has seen. With no account, those that were posted for the whole channel.
SELECT b.id, b.turn, b.asker, b.thread FROM bot_answers b JOIN turns t ON t.id = b.turn
WHERE (b.addressee IS NULL OR b.addressee = %(account)s::text) AND t.at >= now() - make_interval(days => %(days)s)

-- last_answer --
SELECT turn, asker FROM ({bot_requests.seen}) seen WHERE thread = %(thread)s ORDER BY id DESC LIMIT 1

-- answer --
SELECT turn, asker FROM ({bot_requests.seen}) seen WHERE turn = %(turn)s LIMIT 1

-- add_notice --
INSERT INTO bot_notices VALUES (%(principal)s) ON CONFLICT DO NOTHING

-- drop_notice --
DELETE FROM bot_notices WHERE principal = %(principal)s

-- names --
SELECT principal, min(name) AS name FROM accounts WHERE principal = ANY(%(principals)s::text[]) GROUP BY principal

-- accounts_of --
SELECT principal FROM accounts
WHERE source_id = %(source)s AND standing <> 'deactivated' AND email IN ({directory.addresses}) ORDER BY principal

-- outbox --
SELECT o.id, o.recipient, c.public_id AS correction FROM outbox o JOIN corrections c ON c.id = o.correction_id ORDER BY o.id

-- drop_from_outbox --
DELETE FROM outbox WHERE id = %(id)s
