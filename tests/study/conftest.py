import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import cv2
import numpy as np
import pytest


@pytest.fixture
def lamp_camera():
    """An MJPEG camera with a noisy picture that is dark until `is_lit`. It can fail in two ways."""
    camera = SimpleNamespace(is_lit=False, is_frozen=False, is_away=False)
    random = np.random.default_rng(0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if camera.is_away:
                return
            self.send_response(200)
            self.send_header("content-type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                while not camera.is_away:
                    noise = random.integers(1 if camera.is_frozen else 20, size=(120, 160))
                    picture = (noise + (200 if camera.is_lit else 30)).astype(np.uint8)
                    jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
                    head = f"--frame\r\ncontent-type: image/jpeg\r\ncontent-length: {len(jpeg)}"
                    self.wfile.write(head.encode() + b"\r\n\r\n" + jpeg + b"\r\n")
                    time.sleep(1 / 30)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        camera.address = f"http://127.0.0.1:{server.server_port}/"
        yield camera
        server.shutdown()
