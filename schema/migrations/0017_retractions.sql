-- The transactions that took something away since the last commit. While there is one, a commit waits for no model.
CREATE TABLE retractions (transaction_id bigint PRIMARY KEY DEFAULT txid_current());

CREATE FUNCTION note_retraction() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO retractions DEFAULT VALUES ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER retracted AFTER UPDATE OF head_id, live, team_id, audience_id ON items FOR EACH ROW
    WHEN (OLD.live AND (OLD.head_id, OLD.live, OLD.team_id, OLD.audience_id)
        IS DISTINCT FROM (NEW.head_id, NEW.live, NEW.team_id, NEW.audience_id))
    EXECUTE FUNCTION note_retraction();
CREATE TRIGGER retracted AFTER UPDATE OF members ON teams FOR EACH ROW
    WHEN (OLD.members IS DISTINCT FROM NEW.members) EXECUTE FUNCTION note_retraction();
CREATE TRIGGER retracted AFTER DELETE ON team_audiences FOR EACH ROW EXECUTE FUNCTION note_retraction();
CREATE TRIGGER retracted AFTER DELETE ON saved_answers FOR EACH ROW EXECUTE FUNCTION note_retraction();
CREATE TRIGGER retracted AFTER INSERT ON reviews FOR EACH ROW EXECUTE FUNCTION note_retraction();
CREATE TRIGGER retracted AFTER INSERT ON draft_rules FOR EACH ROW EXECUTE FUNCTION note_retraction();
