-- size --
SELECT vector_dims(vector) AS size FROM embeddings WHERE model = %(model)s LIMIT 1

-- has --
SELECT count(*) = %(count)s FROM (SELECT FROM embeddings WHERE model = %(model)s LIMIT %(count)s) some_of_them

-- is_indexed --
SELECT to_regclass(%(name)s) IS NOT NULL

-- make_room --
-- A graph that outgrows this is finished on disk, which is slower. Parallel workers would need it as shared memory.
SELECT set_config('maintenance_work_mem', '512MB', true), set_config('max_parallel_maintenance_workers', '0', true)

-- index --
CREATE INDEX IF NOT EXISTS {name} ON embeddings USING hnsw ((vector::halfvec({size})) halfvec_ip_ops)
WHERE model = {model} AND vector_dims(vector) = {size}

-- analyze --
ANALYZE embeddings
