-- What has changed since a team's last commit, so that the next need not look at the rest; and where commits go.

CREATE TABLE changed_pages (
    team_id bigint NOT NULL,
    slug text COLLATE "C" NOT NULL,
    type text NOT NULL
);

CREATE FUNCTION note_pages() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changed_pages SELECT team_id, slug, type FROM changed;
    RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON pages REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_pages();
CREATE TRIGGER dropped AFTER DELETE ON pages REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_pages();

-- Where an item stood before a change, and where after it. `counted` ones are in the log only as a number.
CREATE TABLE moves (
    team_id bigint NOT NULL,
    item_id bigint NOT NULL,
    audience_id bigint,
    head_id bigint,
    counted boolean NOT NULL
);

CREATE FUNCTION note_move() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.team_id IS NOT NULL THEN
        INSERT INTO moves VALUES (OLD.team_id, OLD.id, OLD.audience_id, OLD.head_id, OLD.kind <> 'file' OR NOT OLD.live);
    END IF;
    IF NEW.team_id IS NOT NULL THEN
        INSERT INTO moves VALUES (NEW.team_id, NEW.id, NEW.audience_id, NEW.head_id, NEW.kind <> 'file' OR NOT NEW.live);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER placed AFTER INSERT ON items FOR EACH ROW WHEN (NEW.team_id IS NOT NULL) EXECUTE FUNCTION note_move();
CREATE TRIGGER moved AFTER UPDATE OF head_id, live, team_id, audience_id ON items FOR EACH ROW EXECUTE FUNCTION note_move();

CREATE FUNCTION note_opening() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO moves SELECT team_id, id, audience_id, head_id, false FROM items
    WHERE audience_id = NEW.audience_id AND team_id = NEW.team_id;
    RETURN NULL;
END $$;
CREATE TRIGGER opened AFTER INSERT ON team_audiences FOR EACH ROW EXECUTE FUNCTION note_opening();

-- For the log: a channel's current messages, and deleted items, by the day that they were taken in.
CREATE TABLE log_counts (
    team_id bigint NOT NULL,
    audience_id bigint NOT NULL,
    day date NOT NULL,
    live boolean NOT NULL,
    kind text NOT NULL,
    title text,
    count bigint NOT NULL,
    last bigint NOT NULL  -- the newest revision
);
CREATE INDEX ON log_counts (team_id, day);

CREATE TABLE remotes (
    team_id bigint PRIMARY KEY REFERENCES teams,
    url text NOT NULL,
    secret bytea,  -- encrypted
    pushed text NOT NULL,  -- the commit that a push may replace; empty for none
    rewritten text,  -- the team's, as of that commit
    attempted text[] NOT NULL DEFAULT '{}',  -- what else it may hold, if a push's outcome is unknown
    pushed_at timestamptz,
    tried_at timestamptz,
    error text
);
