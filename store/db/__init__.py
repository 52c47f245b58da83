"""Postgres itself: connections, locks, migrations and the embedded server."""

import psycopg
from psycopg.rows import DictRow

Connection = psycopg.Connection[DictRow]
DatabaseError = psycopg.Error
# The server is down, out of room or has ended the connection. The statement itself was not at fault.
DatabaseUnavailableError = psycopg.OperationalError
