-- try_acquire --
-- The connection takes no other lock, so any that it holds is this one.
SELECT CASE WHEN EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) THEN true
    ELSE pg_try_advisory_lock(hashtext(%(name)s)) END
