-- How each document or thread uses names in its prose. `usage` holds the flags of schema.names.Usage.
CREATE TABLE name_uses (
    unit_id bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    name text NOT NULL,
    usage smallint NOT NULL,
    said date,  -- in chat, whose threads span days
    times integer NOT NULL
);
CREATE INDEX ON name_uses (key);
CREATE INDEX ON name_uses (unit_id);
ALTER TABLE name_uses ALTER name SET STATISTICS 0;

-- As with mentions, a foreign key would be slow to check.
CREATE FUNCTION drop_name_uses() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM name_uses WHERE unit_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER names_used AFTER DELETE ON units FOR EACH ROW EXECUTE FUNCTION drop_name_uses();
