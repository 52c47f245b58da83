-- read_only --
SELECT set_config('transaction_read_only', 'on', true), set_config('statement_timeout', '60s', true)
