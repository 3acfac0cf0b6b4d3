import http.server
import json
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager

from lidwatch import Settings
from lidwatch.live.running import run_monitor
from lidwatch.settings import MonitorSettings


class Listener(list):
    """A sink that keeps every message."""

    def take(self, tick):
        self.extend(tick.messages)

    def of_type(self, type_name):
        return [message for message in self if message["type"] == type_name]


def replay(clip, **options):
    live = MonitorSettings(**{"pace": 0, "mute": True, "dashboard": False} | options)
    return run_monitor(str(clip), Settings(monitor=live))


@contextmanager
def web_server(answer, identity=None, retry_after=None):
    """Yields its address and the requests that it has had. `answer` gives each one's status."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status := answer(body))
            self.send_header("Location", "/elsewhere")
            if retry_after:
                self.send_header("Retry-After", retry_after)
            requests.append((self.path, self.headers, body, status))
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if identity:
            identity.secure(server)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http{'s' * bool(identity)}://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def get(address, **headers):
    """The status, body and headers of an answer."""
    try:
        with urllib.request.urlopen(urllib.request.Request(address, headers=headers)) as answer:
            return answer.status, answer.read(), answer.headers
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read(), error.headers


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path
