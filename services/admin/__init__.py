"""Admin and compliance operations, written once for the command, the REST route and the screen.

Each takes an `AdminContext`. It applies that person's rights, calls the service that does the work, and queues the
compile that follows. An operation that needs none of this is called directly in its own service.
"""
