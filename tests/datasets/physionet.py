"""A loopback stand-in for PhysioNet's PTB-XL folder."""

import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from tests.datasets.layouts import record_bytes


@contextmanager
def serve(signal):
    """Serve `signal` (12, 5000) as every exam. The server has `.url`, `.requests` and `.faults`.

    `faults` maps a file's name to `(status, body, declared length or None)`, or to a function that
    takes over the request.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.rpartition("/")[2]
            server.requests.append(name)
            answer = (404, b"", None)
            if match := re.fullmatch(r"/records500/(\d\d)000/(\1\d\d\d_hr)\.(hea|dat)", self.path):
                answer = (200, record_bytes(match[2], signal, 500)[match[3] == "dat"], None)
            answer = server.faults.get(name, answer)
            if callable(answer):
                return answer()
            status, body, length = answer
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            self.end_headers()
            return self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests, server.faults = f"http://127.0.0.1:{server.server_port}", [], {}
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
