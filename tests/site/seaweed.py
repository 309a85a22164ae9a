"""A private S3 server on loopback: SeaweedFS, with one account."""

import json
import shutil
import subprocess
from contextlib import contextmanager, suppress

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.conftest import skip_or_fail
from tests.server import eventually, free_port

ACCESS_KEY, SECRET_KEY = "segjury", "a/secret+key"
BUCKETS = ("files", "staging")


class Store:
    def __init__(self, port):
        self.endpoint = f"http://127.0.0.1:{port}"
        config = Config(retries={"max_attempts": 0}, proxies={}, defaults_mode="legacy")
        session = boto3.Session(ACCESS_KEY, SECRET_KEY, region_name="us-east-1")
        self.s3 = session.resource("s3", endpoint_url=self.endpoint, config=config)
        self.variables = {
            "SEGJURY_FILES_URL": "s3://files/liver",
            "SEGJURY_STAGING_URL": "s3://staging",
            "SEGJURY_S3_ENDPOINT": self.endpoint,
            "SEGJURY_S3_ACCESS_KEY": ACCESS_KEY,
            "SEGJURY_S3_SECRET_KEY": SECRET_KEY,
        }

    def is_ready(self):
        with suppress(BotoCoreError, ClientError):
            for name in set(BUCKETS) - {bucket.name for bucket in self.s3.buckets.all()}:
                self.s3.create_bucket(Bucket=name)
            return True
        return False

    def contents(self, bucket):
        objects = self.s3.Bucket(bucket).objects.all()
        return {each.key: each.get()["Body"].read() for each in objects}

    def empty(self):
        for name in BUCKETS:
            for each in self.s3.Bucket(name).objects.all():
                each.delete()


@contextmanager
def seaweed(folder):
    if not shutil.which("weed"):
        skip_or_fail("SeaweedFS (weed) is not on the PATH")
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    account = {"name": "segjury", "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [account]}))
    parts = [f"{part}.port" for part in ("master", "volume", "filer", "s3")]
    ports = {option: free_port() for part in parts for option in (part, f"{part}.grpc")}
    command = ["weed", f"-logdir={folder}", "server", "-dir=.", "-ip=127.0.0.1"]
    command += ["-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=30", "-volume.minFreeSpace=0"]
    command += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]
    command += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    command += [f"-{option}={port}" for option, port in ports.items()]
    with (
        (folder / "weed.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            store = Store(ports["s3.port"])
            eventually(lambda: process.poll() is not None or store.is_ready())
            assert process.poll() is None, (folder / "weed.log").read_text()
            yield store
        finally:
            process.kill()
