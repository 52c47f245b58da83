"""The connector for Google Drive."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing

from connectors.drive.acl.directory import People
from connectors.drive.api.client import Client
from connectors.drive.api.tokens import Tokens
from connectors.drive.connection_test import Check
from connectors.drive.events import Report
from connectors.drive.selection import Selection
from connectors.drive.sync.cursor import Cursor
from connectors.drive.sync.full_scan import FullScan
from connectors.drive.sync.incremental import IncrementalSync
from schema.events import Depth, Event, KnownItems, Snapshot
from schema.source_options import DriveOptions, DriveSecrets, Finding


class Drive:
    def __init__(
        self,
        options: DriveOptions,
        secrets: DriveSecrets,
        *,
        namespace: str,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        """`namespace` is unique to the source. All waiting goes through `sleep`, which may raise."""
        self._options, self._namespace, self._sleep = options, namespace, sleep
        self._tokens = Tokens(secrets.key)

    def read(self, *, known: KnownItems, cursor: str, depth: Depth = "full") -> Iterator[Event]:
        yield Snapshot()
        with closing(self._client()) as client:
            selection, people = Selection(client, self._options), People(client, self._options)
            report = Report(known=known, people=people, selection=selection, namespace=self._namespace)
            last = Cursor.load(cursor, selection=selection.digest)
            if last and depth == "changes":
                if (yield from IncrementalSync(last, selection=selection, people=people, report=report).read()):
                    return
                # What the replay saw of drives and folders is older than the tokens that the sweep will take.
                selection = Selection(client, self._options)
                report = Report(known=known, people=people, selection=selection, namespace=self._namespace)
            yield from FullScan(selection=selection, people=people, report=report).read(last)

    def check(self) -> list[Finding]:
        with closing(self._client()) as client:
            return Check(selection=Selection(client, self._options), people=People(client, self._options)).run()

    def _client(self) -> Client:
        return Client(self._tokens, api_url=self._options.api_url, sleep=self._sleep)
