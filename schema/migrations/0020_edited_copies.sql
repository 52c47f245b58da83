-- Recognises a file by its sentences when it is moved or copied, and edited too.

-- Salted hashes of a sample of a text's sentences. Similar texts get similar samples, since the lowest hashes are taken.
-- Headings are left out, because unrelated files share them.
CREATE FUNCTION sentence_sample(rendition bigint) RETURNS bigint[] LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT DISTINCT ('x' || encode(substr(sha256(salt || convert_to(words, 'UTF8')), 1, 6), 'hex'))::bit(48)::bigint
        FROM installation, renditions n,
            regexp_split_to_table(left(n.text, 100000), '[.!?]\s+|[\n。]') AS sentence,
            lower(regexp_replace(sentence, '[[:space:][:punct:]]+', '', 'g')) AS words
        WHERE n.id = rendition AND octet_length(words) >= 12 AND sentence NOT IN (
            SELECT substr(head, (sum(size + 1) OVER (ORDER BY place) - size)::integer, CASE WHEN block->>'kind' = 'heading' THEN size ELSE 0 END)
            FROM (SELECT left(text, 100000) AS head, outline FROM renditions WHERE id = rendition OFFSET 0) own,
                ROWS FROM (jsonb_array_elements(own.outline->'blocks'), jsonb_array_elements_text(own.outline->'lengths'))
                    WITH ORDINALITY AS blocks (block, length, place),
                CAST(length AS integer) AS size
            WHERE place <= 2000)
        ORDER BY 1 LIMIT 32)
$$;

-- For each file's last text that the compiler saw. They outlast an erasure, but not the end of a retention period.
CREATE TABLE sentence_hashes (
    item_id bigint NOT NULL REFERENCES items,
    hash bigint NOT NULL,
    PRIMARY KEY (item_id, hash)
);
CREATE INDEX ON sentence_hashes (hash);

INSERT INTO sentence_hashes SELECT item_id, unnest(sentence_sample(rendition)) FROM (
    SELECT r.item_id, max(n.id) AS rendition
    FROM items i JOIN revisions r ON r.item_id = i.id JOIN renditions n ON n.revision_id = r.id
    WHERE i.kind = 'file' AND i.anchor_id IS NULL AND n.text <> '' GROUP BY 1) latest;

-- The last revision that a source's first sync stored. Its `vouched` counts for no later one.
ALTER TABLE sources ADD vouched_until bigint;

-- The revision that an admin last released. It is not held back again for its sentences.
ALTER TABLE items ADD released_revision bigint;
