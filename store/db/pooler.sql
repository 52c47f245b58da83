-- session --
SELECT pg_backend_pid()

-- pin --
-- It changes nothing, but some proxies give a client a session of its own from its first SET, and those are safe.
SET cursor_tuple_fraction TO DEFAULT
