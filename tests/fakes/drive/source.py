"""One Drive source under test: the connector, a store in memory, and the waits that it asked for."""

import pytest

from connectors.drive.connector import Drive
from schema.events import AllReported, ScanFinished
from tests.fakes.drive.drive_server import DriveServer
from tests.support.memory_store import Mirror

ADA, BO, CY = (f"{name}@acme.test" for name in ("ada", "bo", "cy"))


@pytest.fixture(name="google")
def google_fixture():
    with DriveServer() as server:
        for email in (ADA, BO, CY):
            server.add_user(email)
        yield server


class DriveUnderTest(Mirror):
    def __init__(self, google, **options):
        super().__init__()
        self.google, self.options, self.waits = google, google.options(**options), []

    def connector(self):
        return Drive(self.options, self.google.secrets, namespace="test", sleep=self.waits.append)

    def read(self, depth="full"):
        """With a new connector, as after a restart. The server's `calls` are then those of this read."""
        self.google.calls.clear()
        return self.sync(self.connector(), depth)

    def item(self, file):
        return self.held[f"drive:{file}"]

    def who(self, file):
        return {principal.removeprefix("email:") for principal in self.readers(f"drive:{file}")}

    @property
    def ids(self):
        return {key.removeprefix("drive:") for key in self.held}

    @property
    def missed(self):
        return [skip for skip in self.skipped if skip.missed]

    @property
    def downloads(self):
        return [call.id for call in self.google.called("files.export", "files.download")]

    @property
    def vouched(self):
        """Whether the last read listed everything, and renewed the trust in its permissions."""
        listed, renewed = bool(self.last(ScanFinished)), AllReported(what="acls") in self.events
        assert listed == renewed
        return listed
