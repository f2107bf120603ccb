"""A loopback stand-in for GitHub and the Hugging Face Hub that throttles and breaks, for rehearsal.py."""

import hashlib
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

BYTES_PER_SECOND = 100_000_000
_CHUNK = 1 << 20


class Host(ThreadingHTTPServer):
    """Refuses the first request for each file with 429 and the third with 503, and breaks every transfer
    after two fifths of the file."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.sent = {}, Counter(), 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def add(self, source, path):
        """Serve a file under the path of a card's URL, and return its SHA-256."""
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        address = urlsplit(source.url).path
        pinned = (part for part in address.split("/") if len(part) == 40)
        commit = source.commit.ljust(40, "0") if source.commit else next(pinned)
        for name in (address, address.replace("/resolve/main/", f"/resolve/{commit}/")):
            self.files[name] = path, {"ETag": f'"{sha256}"', "X-Repo-Commit": commit}
        return sha256


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if self.path not in self.server.files:
            return self._begin(404, 0, {})
        path, headers = self.server.files[self.path]
        return self._begin(200, path.stat().st_size, headers)

    def do_GET(self):
        if self.path not in self.server.files:
            return self._begin(404, 0, {})
        path, headers = self.server.files[self.path]
        self.server.requests[path] += 1
        if status := {1: 429, 3: 503}.get(self.server.requests[path]):
            return self._begin(status, 0, {"Retry-After": "1"})
        size, start = path.stat().st_size, int(self.headers.get("Range", "bytes=0-")[6:-1])
        span = {"Content-Range": f"bytes {start}-{size - 1}/{size}"} if start else {}
        self._begin(206 if start else 200, size - start, headers | span)
        with path.open("rb") as file, suppress(ConnectionError):
            file.seek(start)
            left = size * 2 // 5
            while chunk := file.read(min(left, _CHUNK)):
                self.wfile.write(chunk)
                left -= len(chunk)
                self.server.sent += len(chunk)
                time.sleep(len(chunk) / BYTES_PER_SECOND)
        return None

    def _begin(self, status, length, headers):
        self.send_response(status)
        for name, value in {"Content-Length": str(length), **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
