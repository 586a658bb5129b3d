"""moto's S3 on loopback, behind a proxy that counts requests and injects failures."""

import http.client
import io
import itertools
import logging
import os
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
from moto.server import ThreadedMotoServer

KEY = "made-up-key"
SECRET = "made-up-secret"
DENIED = (403, "AccessDenied", "Access Denied")


def hide_aws_settings(patch):
    """Keeps a test from the keys, proxies and instance metadata of whoever runs it."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            patch.delenv(name)
    patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    patch.setenv("AWS_CONFIG_FILE", os.devnull)
    patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)


@dataclass
class Request:
    method: str
    path: str
    authorization: str
    size: int = 0


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:size])
        self.rfile.readline()
        return b"".join(chunks)

    def relay(self):
        body = self.read_body()
        request = Request(self.command, self.path, self.headers.get("Authorization", ""))
        self.server.requests.append(request)
        fault = self.server.fault(request)
        if isinstance(fault, tuple):
            status, code, message = fault
            error = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()
            self.reply(status, {"Content-Length": len(error)}, error)
            return
        self.close_connection = fault is not None
        if fault == "drop":
            return
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream_port)
        del self.headers["Expect"], self.headers["Transfer-Encoding"]
        upstream.request(self.command, self.path, body, dict(self.headers))
        response = upstream.getresponse()
        content = response.read()
        upstream.close()
        request.size = len(content)
        headers = {"Content-Length": len(content), **dict(response.getheaders())}
        headers.pop("Connection", None)
        self.reply(response.status, headers, content[: len(content) // 2 if fault else None])

    def reply(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815


class S3Server(ThreadingHTTPServer):
    """`fault(request)` gives None, "drop", "truncate", or an error's (status, code, message)."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Relay)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.moto = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        self.moto.start()
        self.upstream_port = self.moto.get_host_and_port()[1]
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        # It goes around the proxy.
        self.client = boto3.client(
            "s3",
            endpoint_url=f"http://127.0.0.1:{self.upstream_port}",
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
            region_name="us-east-1",
        )
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.requests = []
        self.fault = lambda request: None

    def new_bucket(self):
        return Bucket(self.client)

    def gets(self):
        """The requests for the bytes of objects."""
        return [r for r in self.requests if r.method == "GET" and "list-type" not in r.path]

    def fetched(self):
        return sum(request.size for request in self.gets())

    def handle_error(self, request, client_address):
        """Clients hang up when they are cancelled."""

    def stop(self):
        self.shutdown()
        self.server_close()
        self.moto.stop()


class Bucket:
    numbers = itertools.count()

    def __init__(self, client):
        self.client = client
        self.name = f"bucket-{next(self.numbers)}"
        client.create_bucket(Bucket=self.name)

    def __str__(self):
        return f"s3://{self.name}"

    def put(self, key, columns, **options):
        content = io.BytesIO()
        pq.write_table(pa.table(columns), content, **options)
        self.client.put_object(Bucket=self.name, Key=key, Body=content.getvalue())
        return content.tell()

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys(self):
        listed = self.client.list_objects_v2(Bucket=self.name).get("Contents", [])
        return [entry["Key"] for entry in listed if not entry["Key"].endswith("/")]
