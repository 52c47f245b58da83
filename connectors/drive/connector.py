"""The connector for Google Drive."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing

from connectors.containers.events import Unpacker
from connectors.drive.acl.directory import GoogleDirectory
from connectors.drive.api.client import DriveClient
from connectors.drive.api.tokens import Tokens
from connectors.drive.connection_test import ConnectionTest
from connectors.drive.events import FileReporter
from connectors.drive.selection import Selection
from connectors.drive.sync.cursor import DriveCursor
from connectors.drive.sync.full_scan import FullScan
from connectors.drive.sync.incremental import IncrementalSync
from schema.events import ConnectorEvent, KnownItems, SyncDepth, SyncStarted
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

    def read(self, *, known: KnownItems, cursor: str, depth: SyncDepth = "full") -> Iterator[ConnectorEvent]:
        unpacker = Unpacker(known)
        return unpacker.unpacked(self._read(unpacker, cursor, depth))

    def _read(self, known: KnownItems, cursor: str, depth: SyncDepth) -> Iterator[ConnectorEvent]:
        yield SyncStarted()
        with closing(self._client()) as client:
            selection, directory = Selection(client, self._options), GoogleDirectory(client, self._options)
            reporter = FileReporter(known=known, directory=directory, selection=selection, namespace=self._namespace)
            last = DriveCursor.load(cursor, selection=selection.digest)
            if last and depth == "changes":
                if (
                    yield from IncrementalSync(last, selection=selection, directory=directory, reporter=reporter).read()
                ):
                    return
                # The drives and folders cached so far are older than the log tokens that the full scan will take.
                selection = Selection(client, self._options)
                reporter = FileReporter(
                    known=known, directory=directory, selection=selection, namespace=self._namespace
                )
            yield from FullScan(selection=selection, directory=directory, reporter=reporter).read(last)

    def check(self) -> list[Finding]:
        with closing(self._client()) as client:
            return ConnectionTest(
                selection=Selection(client, self._options), directory=GoogleDirectory(client, self._options)
            ).run()

    def _client(self) -> DriveClient:
        return DriveClient(self._tokens, api_url=self._options.api_url, sleep=self._sleep)
