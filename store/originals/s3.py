"""A volume in an S3-compatible bucket."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from schema.errors import StorageError
from schema.logs import Loggable, Public
from schema.settings import BucketAddress

TRIES, CONNECT_SECONDS, READ_SECONDS = 3, 5, 60


class Bucket:
    def __init__(self, address: BucketAddress) -> None:
        self._address, self._name, self._prefix = address, address.name, address.prefix
        config = Config(
            connect_timeout=CONNECT_SECONDS,
            read_timeout=READ_SECONDS,
            retries={"mode": "standard", "total_max_attempts": TRIES},
            s3={"addressing_style": "path" if address.url else "auto"},
            # Many stores lack the newer checksums, and every original is hashed when it is read.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with self._failing_to("reach"):
            session = boto3.Session(address.access_key, address.secret_key, region_name=address.region)
            self._client = session.client("s3", endpoint_url=address.url, config=config)

    def __str__(self) -> str:
        return f"s3://{self._name}/{self._prefix}".rstrip("/")

    def read(self, name: str) -> bytes | None:
        with self._failing_to("read"), suppress(self._client.exceptions.NoSuchKey):
            return self._client.get_object(Bucket=self._name, Key=self._prefix + name)["Body"].read()
        return None

    def write(self, name: str, content: bytes) -> None:
        with self._failing_to("store"):
            self._client.put_object(Bucket=self._name, Key=self._prefix + name, Body=content)

    def delete(self, name: str) -> None:
        with self._failing_to("delete"):
            self._client.delete_object(Bucket=self._name, Key=self._prefix + name)

    def is_empty(self) -> bool:
        with self._failing_to("list"):
            return not self._client.list_objects_v2(Bucket=self._name, Prefix=self._prefix, MaxKeys=1).get("Contents")

    def delete_temp_files(self) -> None:
        """S3 writes are atomic, so there are none."""

    def keeps_versions(self) -> bool:
        """Whether versioning has been enabled. If so, erased originals stay in the bucket as old versions."""
        with self._failing_to("inspect"):
            return "Status" in self._client.get_bucket_versioning(Bucket=self._name)

    @contextmanager
    def _failing_to(self, action: str) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError, ValueError) as error:
            # Only the code: a store's message may repeat the request, with its key.
            cause = error.response.get("Error", {}).get("Code") if isinstance(error, ClientError) else None
            raise StorageError(
                Loggable(
                    "Cannot %s originals in %s at %s: %s. Check BIBLE_BLOBS and the BIBLE_S3_ settings.",
                    Public(action),
                    self,
                    self._address.url or "AWS",
                    cause or type(error).__name__,
                )
            ) from None


bucket = cache(Bucket)
