"""Who is performing an admin or compliance operation, and on which connection."""

from dataclasses import dataclass

from jobs import queue
from schema.settings import Settings
from services.audit import grant
from store.acl.access import Reader
from store.audit.audit_log import shell_actor
from store.db import Connection
from store.db.database import Store


@dataclass(frozen=True, kw_only=True)
class AdminContext:
    """Whoever makes one has already checked the person's role."""

    store: Store
    db: Connection
    reader: Reader | None  # None for a command in the server's shell, from which nothing is withheld

    @property
    def settings(self) -> Settings:
        return self.store.settings

    @property
    def is_shell(self) -> bool:
        return self.reader is None

    @property
    def actor(self) -> str:
        """The name under which the audit log records the operation."""
        return str(self.reader.email) if self.reader else shell_actor()

    def viewer(self, purpose: str, *, audit_shell: bool = True) -> Reader | None:
        """The reader whose rights limit a compliance operation, or None if it may see everything.

        Seeing everything is recorded in the audit log under `purpose`; for the shell, only with `audit_shell`.
        """
        return grant.viewer(self.db, self.reader, purpose) if self.reader or audit_shell else None

    def queue_compile(self) -> None:
        """Has a worker update search and pages. A command does that itself, because no worker may be running."""
        if not self.is_shell:
            queue.enqueue(self.db, "index")
            queue.enqueue(self.db, "compile")
