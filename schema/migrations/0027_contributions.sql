-- Who contributed what to each document and conversation, for the pages of people and channels.

CREATE TABLE contributions (
    unit_id bigint NOT NULL REFERENCES units ON DELETE CASCADE,
    kind text NOT NULL,
    account text COLLATE "C",  -- null for a bot
    name_key text COLLATE "C",
    origin text COLLATE "C",  -- the channel's id; null for a file
    channel_key text COLLATE "C",
    weight smallint NOT NULL,
    time numeric NOT NULL,  -- a message's ts, or the number of a file's day
    tiebreak text COLLATE "C" NOT NULL,
    said date,  -- in chat, whose threads span days
    -- Where its text is, to compare with `cuts`. Without a span, it is all of these.
    renditions bigint[] NOT NULL,
    span int4range,
    record jsonb NOT NULL
);
CREATE INDEX ON contributions (unit_id);
CREATE INDEX ON contributions (account, (weight > 0), time, tiebreak, kind);
CREATE INDEX ON contributions (account, time DESC, tiebreak) WHERE kind IN ('owner', 'author');
CREATE INDEX ON contributions (origin, kind, time, tiebreak);
CREATE INDEX ON contributions (name_key, account);
CREATE INDEX ON contributions (channel_key, origin);
ALTER TABLE contributions ALTER record SET STATISTICS 0;

ALTER TABLE accounts ADD title text NOT NULL DEFAULT '';
-- A channel's purpose, and the hash of one that was erased, which a sync must not bring back.
ALTER TABLE audience_statements ADD purpose text NOT NULL DEFAULT '', ADD erased_purpose bytea;

-- Pages show what the directories say, so they go stale with them. The keys are those of schema.contributions.stale_key.
CREATE FUNCTION mark_account_stale() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- Of several sources that differ about an account, any sync may change which is the newest.
    IF (OLD.title, OLD.email, OLD.aliases, OLD.standing) IS DISTINCT FROM (NEW.title, NEW.email, NEW.aliases, NEW.standing)
        OR EXISTS (SELECT FROM accounts WHERE principal = NEW.principal
            AND (title, email, standing) IS DISTINCT FROM (NEW.title, NEW.email, NEW.standing))
    THEN
        INSERT INTO stale_keys SELECT id, ('@' || coalesce(NEW.principal, OLD.principal))
            || ARRAY(SELECT '@email:' || unnest(OLD.seen_emails || NEW.seen_emails))
        FROM teams WHERE EXISTS (TABLE contributions);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER described AFTER INSERT OR UPDATE OR DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION mark_account_stale();

CREATE FUNCTION mark_address_stale() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stale_keys SELECT id, ('@email:' || coalesce(NEW.address, OLD.address))
        || ARRAY(SELECT '@email:' || address FROM emails WHERE person_id IN (OLD.person_id, NEW.person_id))
    FROM teams WHERE EXISTS (
        SELECT FROM emails WHERE person_id IN (OLD.person_id, NEW.person_id) AND address <> coalesce(NEW.address, OLD.address));
    RETURN NULL;
END $$;
CREATE TRIGGER linked AFTER INSERT OR UPDATE OR DELETE ON emails FOR EACH ROW EXECUTE FUNCTION mark_address_stale();

CREATE FUNCTION mark_channel_stale() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE channel bigint := coalesce(NEW.audience_id, OLD.audience_id);
BEGIN
    IF coalesce(OLD.purpose, '') <> coalesce(NEW.purpose, '')
        OR (NEW.purpose <> '' AND EXISTS (SELECT FROM audience_statements WHERE audience_id = channel AND purpose NOT IN ('', NEW.purpose)))
    THEN
        INSERT INTO stale_keys SELECT t.id, ARRAY['@' || a.key] FROM teams t, audiences a WHERE a.id = channel;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER described AFTER INSERT OR UPDATE OR DELETE ON audience_statements FOR EACH ROW EXECUTE FUNCTION mark_channel_stale();
