"""A loopback stand-in for a file host or the Hugging Face Hub, which misbehaves as it is told to."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

COMMIT = "fe87f81" + "0" * 33


@contextmanager
def file_host(tls=None):
    """Serve `host.files[path]`, with ranges. Each GET takes the next of `host.faults`, if there is one.

    A fault is a number of bytes after which the transfer breaks, other bytes to serve, or a status with its
    headers. `host.head_faults` are statuses for HEAD, and `host.headers` go with every answer.
    """
    host = SimpleNamespace(files={}, faults=[], head_faults=[], headers={}, requests=[], ranges=True)

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            host.requests.append(SimpleNamespace(method=self.command, path=self.path, headers=self.headers))
            faults = host.faults if self.command == "GET" else host.head_faults
            fault = faults.pop(0) if faults else None
            if isinstance(fault, tuple) or self.path not in host.files:
                return self.send(*(fault or (404, {})), b"")
            body = fault if isinstance(fault, bytes) else host.files[self.path]
            tag = f'"{hashlib.sha256(body).hexdigest()}"'
            status, headers = 200, {"ETag": tag, "X-Repo-Commit": COMMIT}
            if host.ranges and self.headers["Range"] and self.headers.get("If-Range", tag) == tag:
                start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
                headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
                status, body = 206, body[start:]
            return self.send(status, headers, body, fault if isinstance(fault, int) else None)

        def send(self, status, headers, body, most=None):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers, **host.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "GET":
                with suppress(ConnectionError):
                    self.wfile.write(body[:most])

        do_GET = do_HEAD = do_CONNECT = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        if tls:
            httpd.socket = tls.wrap_socket(httpd.socket, server_side=True)
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        host.url = f"{'https' if tls else 'http'}://127.0.0.1:{httpd.server_port}"
        try:
            yield host
        finally:
            httpd.shutdown()


def bundled_from(host, monkeypatch):
    """Point every bundled card at the host, as `/NAME/SPLIT`, with no pins and no expected counts."""
    from bench.data.cards import Source, bundled_cards

    for name, card in bundled_cards().items():
        splits = {
            split: Source(url=f"{host.url}/{name}/{split}", bytes=source.bytes) if source.url else source
            for split, source in card.splits.items()
        }
        monkeypatch.setitem(bundled_cards(), name, card.model_copy(update={"splits": splits}))
