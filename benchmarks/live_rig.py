"""Real servers on loopback, and a monitor's process, for the live benchmarks and tests."""

import getpass
import json
import random
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Self

import av
import cv2
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.timing import LIDWATCH
from lidwatch import demo
from lidwatch.demo.staging import write_clip
from lidwatch.observation import Gray

PASSWORD = "hush-4711-secret"
Message = dict[str, Any]


def free_port() -> int:
    """Below those that the kernel gives to connections, or one could take a stopped server's."""
    for port in random.sample(range(20_000, 32_000), 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no free port was found")


def wait_for(condition: Callable[[], Any], timeout_s: float = 60) -> Any:
    """The condition's first true value."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"still waiting after {timeout_s} s")
        time.sleep(0.02)
    return value


def write_camera_clip(
    path: Path,
    face: Sequence[Gray],
    numbers: Sequence[int],
    size_px: tuple[int, int],
    bitrate: str = "2M",
) -> Path:
    """Staged footage, encoded as a camera would: no B-frames, and a key frame each second."""
    staged = path.with_suffix(".staged.mp4")
    write_clip(staged, (cv2.resize(face[number], size_px) for number in numbers), demo.FPS)
    encoding = f"-c:v libx264 -preset veryfast -tune zerolatency -threads 1 -g 30 -b:v {bitrate}"
    subprocess.run(["ffmpeg", "-v", "error", "-i", staged, *encoding.split(), path], check=True)
    return path


class Server:
    """A program that listens on `port`, and can be stopped, stalled and started again."""

    def __init__(self, command: Sequence[object], port: int) -> None:
        self._command, self.port = list(map(str, command)), port

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        quiet = subprocess.DEVNULL
        self.process = subprocess.Popen(self._command, stdout=quiet, stderr=quiet)
        wait_for(self._is_listening)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stall(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def _is_listening(self) -> bool:
        assert self.process.poll() is None, f"{self._command} ended at once"
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))


class RtspCamera(Server):
    """mediamtx, behind a password, fed a clip over and over at the clip's own pace."""

    def __init__(self, folder: Path, clip: Path, program: str = "mediamtx", **more: object) -> None:
        """`more` are further settings of mediamtx."""
        port, config = free_port(), folder / "mediamtx.yml"
        rights = [{"action": "publish"}, {"action": "read"}]
        settings = {
            "rtspAddress": f"127.0.0.1:{port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [{"user": "cab", "pass": PASSWORD, "permissions": rights}],
            "paths": {"driver": {}},
        }
        config.write_text(
            json.dumps(settings | more | dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False))
        )
        super().__init__([program, config], port)
        self.address, self._clip = f"rtsp://cab:{PASSWORD}@127.0.0.1:{port}/driver", clip
        self.sent: list[tuple[float, float]] = []
        """When each frame was sent, by `time.monotonic`, and its time in the clip."""
        self._closing = threading.Event()
        self._publisher = threading.Thread(target=self._keep_publishing, daemon=True)

    def __enter__(self) -> Self:
        self.start()
        self._publisher.start()
        wait_for(lambda: self.sent)
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self.kill()
        self._publisher.join()

    def _keep_publishing(self) -> None:
        while not self._closing.wait(0.1):
            with suppress(av.FFmpegError):
                self._publish()

    def _publish(self) -> None:
        options = {"rtsp_transport": "tcp"}
        with av.open(self.address, "w", "rtsp", container_options=options) as server:
            with av.open(str(self._clip)) as clip:
                stream = server.add_stream_from_template(clip.streams.video[0])
            server.start_encoding()
            started_s, numbers = time.monotonic(), count()
            while True:
                with av.open(str(self._clip)) as clip:
                    for packet in filter(lambda packet: packet.size, clip.demux(video=0)):
                        time_s, clip_s = next(numbers) / demo.FPS, packet.pts * packet.time_base
                        if self._closing.wait(started_s + time_s - time.monotonic()):
                            return
                        packet.pts = packet.dts = round(time_s / packet.time_base)
                        packet.stream = stream
                        self.sent.append((time.monotonic(), float(clip_s)))
                        server.mux(packet)


class Broker(Server):
    """mosquitto, which keeps its subscribers' queues when it is stopped."""

    def __init__(self, folder: Path, *lines: str, program: str = "mosquitto") -> None:
        port, config = free_port(), folder / "mosquitto.conf"
        common = (
            f"user {getpass.getuser()}",
            "persistence true",
            f"persistence_location {folder}/",
            f"listener {port} 127.0.0.1",
        )
        config.write_text("\n".join([*common, *(lines or ["allow_anonymous true"])]) + "\n")
        super().__init__([program, "-c", config], port)
        self.address = f"mqtt://127.0.0.1:{port}"


class Subscriber:
    """A fleet's back end: a lasting session that hears every topic."""

    def __init__(self, port: int, prepare: Callable[[Client], None] | None = None) -> None:
        self.received: list[tuple[str, Message]] = []
        self._client = Client(CallbackAPIVersion.VERSION2, "fleet", clean_session=False)
        if prepare:
            prepare(self._client)
        is_subscribed = threading.Event()
        self._client.on_connect = lambda client, *_: client.subscribe("#", qos=1)
        self._client.on_subscribe = lambda *_: is_subscribed.set()
        self._client.on_message = lambda _client, _data, message: self.received.append(
            (message.topic, json.loads(message.payload))
        )
        self._client.reconnect_delay_set(1, 1)
        self._client.connect("127.0.0.1", port)
        self._client.loop_start()
        wait_for(is_subscribed.is_set)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def messages(self, **fields: object) -> list[Message]:
        return [each for _, each in self.received.copy() if fields.items() <= each.items()]


class MonitorProcess:
    """`lidwatch monitor --jsonl --mute`. Each line gets `read_s`, by `time.monotonic`."""

    def __init__(self, *arguments: object, env: dict[str, str] | None = None) -> None:
        command = [*LIDWATCH, "monitor", *map(str, arguments), "--jsonl", "--mute"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=env)
        self.lines: list[Message] = []
        self.errors: list[str] = []
        self._readers = [
            threading.Thread(target=self._read_lines),
            threading.Thread(target=self.errors.extend, args=(self.process.stderr,)),
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end(signal.SIGKILL)
        self.process.__exit__(None, None, None)

    def end(self, number: int | None = signal.SIGTERM) -> int:
        """Send a signal, or none, and give the exit status."""
        if number:
            self.process.send_signal(number)
        status = self.process.wait(timeout=120)
        for reader in self._readers:
            reader.join()
        return status

    def messages(self, after_s: float = 0, **fields: object) -> list[Message]:
        lines = self.lines.copy()
        return [
            each for each in lines if each["read_s"] > after_s and fields.items() <= each.items()
        ]

    def wait_for(self, after_s: float = 0, **fields: object) -> Message:
        """The first line read after `after_s` that has these fields."""

        def found() -> list[Message]:
            has_ended = not self._readers[0].is_alive()
            messages = self.messages(after_s, **fields)
            assert messages or not has_ended, f"it ended without {fields}: {self.errors}"
            return messages

        return wait_for(found)[0]

    def _read_lines(self) -> None:
        for line in self.process.stdout or ():
            self.lines.append(json.loads(line) | {"read_s": time.monotonic()})
