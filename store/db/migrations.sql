-- queue_version --
SELECT version FROM queue_version

-- create_queue --
DELETE FROM queue_version;
DROP SCHEMA IF EXISTS queue CASCADE;
CREATE SCHEMA queue;
SELECT set_config('search_path', 'queue, ' || current_setting('search_path'), true);

-- search_path --
SHOW search_path

-- set_search_path --
SELECT set_config('search_path', %(path)s, true)

-- record_queue --
INSERT INTO queue_version VALUES (%(version)s)

-- record_migration --
INSERT INTO migrations (number) VALUES (%(number)s)

-- create_tables --
CREATE TABLE IF NOT EXISTS migrations (
    number integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE IF NOT EXISTS queue_version (version text NOT NULL)
