"""A small web site on loopback that notes each request."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, dict(self.headers)))
        url = urlsplit(self.path)
        status, headers, body = {
            "/go": lambda: (302, {"Location": dict(parse_qsl(url.query))["to"]}, b""),
            "/loop": lambda: (302, {"Location": "/loop"}, b""),
            "/missing": lambda: (404, {}, b"gone"),
            "/latin": lambda: (200, {"Content-Type": "text/plain; charset=latin-1"}, b"caf\xe9"),
            "/large": lambda: (200, {}, b"x" * (2**20 + 1)),
            "/packed": lambda: (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 2**23)),
        }.get(url.path, lambda: (200, {"X-Page": "home"}, self.path.encode()))()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Pages)
        self.seen, self.port = [], self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
