-- replies --
SELECT digest, reply FROM replies WHERE digest = ANY(%(digests)s::bytea[])

-- add_reply --
INSERT INTO replies (digest, step, model, reply) VALUES (%(digest)s, %(step)s, %(model)s, %(reply)s)
ON CONFLICT DO NOTHING

-- trace --
INSERT INTO reply_revisions SELECT %(digest)s, revision_id FROM renditions WHERE id = ANY(%(renditions)s::bigint[])
ON CONFLICT DO NOTHING

-- failure --
-- After `tries` failures, a prompt waits an hour, then twice as long each time, up to a day.
SELECT too_long, reason, due FROM (
    SELECT *, at + least(2 ^ least(tries - %(tries)s, 5), 24) * interval '1 hour' AS due FROM failed_prompts
    WHERE digest = %(digest)s AND tries >= %(tries)s
) AS failed WHERE due > now()

-- add_failure --
WITH old AS (DELETE FROM failed_prompts WHERE at < now() - interval '7 days' AND digest <> %(digest)s)
INSERT INTO failed_prompts AS f VALUES (%(digest)s, now(), 1, %(too_long)s, %(reason)s)
ON CONFLICT (digest) DO UPDATE SET at = now(), tries = f.tries + 1, too_long = excluded.too_long, reason = excluded.reason

-- spend --
INSERT INTO spend AS s VALUES (current_date, %(model)s, %(step)s, 1, %(sent)s, %(cached)s, %(received)s, %(cost)s)
ON CONFLICT (day, model, step) DO UPDATE SET calls = s.calls + 1, sent = s.sent + excluded.sent,
    cached = s.cached + excluded.cached, received = s.received + excluded.received,
    cost = coalesce(s.cost + excluded.cost, s.cost, excluded.cost)

-- spent --
SELECT coalesce(sum(calls), 0)::bigint AS calls, coalesce(sum(sent), 0)::bigint AS sent,
    coalesce(sum(cached), 0)::bigint AS cached, coalesce(sum(received), 0)::bigint AS received, sum(cost) AS cost
FROM spend WHERE day = current_date OR NOT %(today)s

-- add_person_tokens --
INSERT INTO person_tokens AS p VALUES (current_date, %(person)s, %(tokens)s)
ON CONFLICT (day, person) DO UPDATE SET tokens = p.tokens + excluded.tokens

-- person_tokens --
SELECT coalesce(sum(tokens), 0)::bigint FROM person_tokens WHERE day = current_date AND person = %(person)s

-- expire_person_tokens --
DELETE FROM person_tokens WHERE day < current_date

-- erase_person_tokens --
DELETE FROM person_tokens WHERE person = ANY(%(author_ids)s::text[])
