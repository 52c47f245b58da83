-- What people read, in the audit chain.

-- A question, or a page's name. Its entry holds a salted hash of it, so it can go while the entry stays.
CREATE TABLE audit_texts (
    audit_id bigint PRIMARY KEY REFERENCES audit,
    salt bytea NOT NULL,
    text text NOT NULL,
    revisions bigint[] NOT NULL  -- all that it drew on, which may be more than was shown
);

CREATE FUNCTION numbers(list jsonb) RETURNS bigint[] LANGUAGE sql IMMUTABLE STRICT
RETURN ARRAY(SELECT jsonb_array_elements_text(list)::bigint);

-- Text goes only straight after an entry that says so, which is how `verify` tells that from a loss.
CREATE FUNCTION refuse_unless_announced() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE last record;
BEGIN
    SELECT a.action, c.about INTO last FROM audit a JOIN audit_contents c ON c.audit_id = a.id ORDER BY a.id DESC LIMIT 1;
    IF EXISTS (
        SELECT audit_id FROM gone WHERE last.action <> 'text.expire' OR audit_id > (last.about->>'through')::bigint
        EXCEPT SELECT unnest(numbers(last.about->'entries')) WHERE last.action = 'text.erase'
    ) THEN
        RAISE EXCEPTION '% is append-only: DELETE is refused', TG_TABLE_NAME USING ERRCODE = 'restrict_violation';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER erasable AFTER DELETE ON audit_texts REFERENCING OLD TABLE AS gone
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_unless_announced();
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON audit_texts
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
