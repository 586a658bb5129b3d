"""Apache Iceberg's REST test server on loopback, and a proxy that watches and alters its talk."""

import http.client
import json
import os
import shutil
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

JARS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trawl/jars/rest"
DROP = object()  # as an answer, closes the connection


class JavaServer:
    @staticmethod
    def is_installed():
        return shutil.which("java") and (JARS / "installed.txt").exists()

    def __init__(self, folder):
        self.folder = folder
        source = Path(__file__).with_name("RestServer.java")
        options = ["-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{JARS}/*"]
        with (folder / "server.log").open("w") as log:
            self.process = subprocess.Popen(
                ["java", *options, source, folder],
                env={**os.environ, "LD_PRELOAD": ""},  # a JVM does not run under a sanitizer
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        port = self.process.stdout.readline()
        assert port, (folder / "server.log").read_text()
        self.port = int(port)
        self.uri = f"http://127.0.0.1:{self.port}"

    def stop(self):
        self.process.communicate(timeout=60)


@dataclass
class Answer:
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)


def failure(status, message="made to fail", **headers):
    body = {"error": {"message": message, "type": "RuntimeException", "code": status}}
    return Answer(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


@dataclass
class Request:
    method: str
    target: str
    headers: object
    body: bytes
    upstream_port: int

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def is_commit(self):
        return self.method == "POST" and b'"updates"' in self.body

    def forward(self, target=None):
        upstream = http.client.HTTPConnection("127.0.0.1", self.upstream_port)
        headers = {"Content-Type": "application/json"}
        upstream.request(self.method, target or self.target, self.body, headers)
        response = upstream.getresponse()
        content = response.read()
        upstream.close()
        is_json = content.startswith(b"{")
        return Answer(response.status, json.loads(content) if is_json else content)


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body, self.server.upstream_port)
        self.server.requests.append(request)
        answer = self.server.answer(request) or request.forward()
        if answer is DROP:
            self.close_connection = True
            return
        content = answer.body or b""
        if not isinstance(content, bytes):
            content = json.dumps(content).encode()
        self.send_response_only(answer.status)
        for name, value in {"Content-Length": len(content), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = relay  # noqa: N815


class Proxy(ThreadingHTTPServer):
    """`answer(request)` gives an Answer, DROP, or None to pass the request on."""

    request_queue_size = 128

    def __init__(self, upstream_port, tls=None):
        super().__init__(("127.0.0.1", 0), Relay)
        self.upstream_port = upstream_port
        self.uri = f"http://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
            self.uri = f"https://localhost:{self.server_port}"
        self.requests = []
        self.answer = lambda request: None
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer_once(self, applies, answer):
        def first(request):
            if not applies(request):
                return None
            self.answer = lambda request: None
            return answer(request)

        self.answer = first

    def stall(self, request):
        self.stopped.wait()
        return DROP

    def attach(self, db, options="", name="r"):
        db.execute(f"ATTACH OR REPLACE '{self.uri}' AS {name} (TYPE iceberg{options})")

    def handle_error(self, request, client_address):
        """Clients hang up when they are cancelled."""

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()
