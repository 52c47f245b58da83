-- A keyword index that is quick to write and can be pruned, and vectors that can be indexed.

DROP TABLE postings;

-- A passage's terms, as numbers, and their BM25 weights. Its score is an inner product with the query's.
CREATE TABLE keywords (
    passage_id bigint PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    unit_id bigint NOT NULL,
    terms integer[] NOT NULL,
    weights sparsevec NOT NULL
);
ALTER TABLE keywords ALTER terms SET STORAGE MAIN, ALTER weights SET STORAGE MAIN;
-- Every search reads the pending list, so it stays short.
CREATE INDEX ON keywords USING gin (terms) WITH (gin_pending_list_limit = 512);
-- A sample, from which common terms' frequencies are estimated.
CREATE INDEX ON keywords USING gin (terms) WITH (gin_pending_list_limit = 64) WHERE mod(passage_id, 64) = 0;
CREATE INDEX ON keywords (passage_id) WHERE mod(passage_id, 64) = 0;

-- Search reads these from the indexes alone.
ALTER TABLE probes ADD unit_id bigint;
UPDATE probes SET unit_id = p.unit_id FROM passages p WHERE p.id = passage_id;
DROP INDEX probes_passage_id_idx, probes_digest_idx, passages_unit_id_idx;
ALTER TABLE probes ALTER unit_id SET NOT NULL;
CREATE INDEX ON probes (passage_id) INCLUDE (digest);
CREATE INDEX ON probes (digest) INCLUDE (passage_id, unit_id);
CREATE INDEX ON passages (unit_id, id);

ALTER TABLE embeddings ALTER vector TYPE halfvec, ALTER vector SET STORAGE MAIN;

-- The texts that have come or gone since the embed step last looked, and the embedder that it then had.
CREATE TABLE changed_probes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    digest bytea NOT NULL
);
ALTER TABLE pipeline ADD embedder text;

CREATE FUNCTION note_probes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changed_probes (digest) SELECT digest FROM changed;
    RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON probes REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_probes();
CREATE TRIGGER dropped AFTER DELETE ON probes REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_probes();
