-- Less work for each row of a large source.

-- Mentions are the most numerous rows, and checking each one's unit took as long as storing it.
-- They are only ever written with their unit, so all that is needed is that they go with it.
ALTER TABLE mentions DROP CONSTRAINT mentions_unit_id_fkey;

CREATE FUNCTION drop_mentions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM mentions WHERE unit_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER mentioned AFTER DELETE ON units FOR EACH ROW EXECUTE FUNCTION drop_mentions();

-- Fewer indexes to write, and to mistake for the right one while statistics know nothing of a new source.
ALTER TABLE holdings DROP CONSTRAINT holdings_pkey, ADD PRIMARY KEY (item_id, source_id);
DROP INDEX holdings_item_id_idx, items_id_idx;
CREATE INDEX ON items (id) WHERE pending AND kind = 'file';

-- No plan depends on these, and they took most of the time of an ANALYZE.
ALTER TABLE renditions ALTER outline SET STATISTICS 0;
ALTER TABLE revision_contents ALTER about SET STATISTICS 0;
ALTER TABLE claims ALTER record SET STATISTICS 0;
ALTER TABLE passages ALTER record SET STATISTICS 0;
ALTER TABLE mentions ALTER name SET STATISTICS 0;
