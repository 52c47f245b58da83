"""SeaweedFS, from conda-forge, as an S3-compatible store on loopback."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from filelock import FileLock

from schema.settings import Settings
from store.db import binaries

KEYS = {"s3_access_key": "bible", "s3_secret_key": "zqword-of-the-bucket"}
PARTS = ("master", "volume", "filer", "s3")


def program():
    prefix = Settings().cache / "seaweedfs"
    with FileLock(prefix.with_suffix(".lock")):
        if not (prefix / "bin" / "weed").exists():
            binaries.install(["seaweedfs"], prefix)
    return prefix / "bin" / "weed"


@contextmanager
def serving(folder):
    """Gives its address, and a client. It has a bucket named wiki."""
    with ExitStack() as held:
        ports = [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in PARTS * 2]
    credentials = [{"accessKey": KEYS["s3_access_key"], "secretKey": KEYS["s3_secret_key"]}]
    identities = [{"name": "bible", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    command = [program(), "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
    command += [
        "-s3.config=s3.json",
        "-s3.port.iceberg=0",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=16",
        "-volume.max=30",
    ]
    for part, port, other in zip(PARTS, ports[:4], ports[4:], strict=True):
        command += [f"-{part}.port={port}", f"-{part}.port.grpc={other}"]
    url, once = f"http://127.0.0.1:{ports[3]}", Config(retries={"total_max_attempts": 1})
    client = boto3.Session(*KEYS.values(), region_name="us-east-1").client("s3", endpoint_url=url, config=once)
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, (folder / "log").read_text()[-2000:]
                with suppress(BotoCoreError, ClientError):
                    client.create_bucket(Bucket="wiki")
                    break
                time.sleep(0.2)
            yield url, client
        finally:
            server.kill()
