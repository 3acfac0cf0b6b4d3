import signal
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.live_kills import run_kills
from benchmarks.live_rig import PASSWORD, Broker, MonitorProcess, Subscriber, wait_for
from lidwatch import LidwatchError
from lidwatch.live import delivery as delivery_module
from lidwatch.live.delivery import Delivery
from lidwatch.live.mqtt import MqttDestination
from lidwatch.live.outbox import Outbox
from lidwatch.live.webhook import WebhookDestination
from lidwatch.network import tls_context
from lidwatch.settings import MonitorSettings
from tests.live.support import web_server
from tests.live.tls import issue
from tests.support import program


def mqtt(address, **options):
    return MqttDestination(address, MonitorSettings(device="cab", **options))


def webhook(address, **options):
    return WebhookDestination(address, MonitorSettings(**options))


def drain(outbox):
    ids = []
    while message := outbox.first("fleet"):
        ids.append(message["id"])
        outbox.remove("fleet", message)
    return ids


@contextmanager
def delivering(path, destination, problems):
    with closing(Outbox(path / "outbox.sqlite", [destination.key])) as outbox:
        outbox.save()
        with closing(Delivery(outbox, [destination], problems)) as delivery:
            yield delivery


@given(st.lists(st.sampled_from(["alert", "window", "deliver", "restart"]), max_size=14))
def test_outbox_is_bounded_lasting_and_puts_alerts_first(tmp_path_factory, steps):
    path, late = tmp_path_factory.mktemp("outbox") / "outbox.sqlite", []
    outbox, alerts, windows = Outbox(path, ["fleet"], capacity=4), [], []
    for number, step in enumerate(steps):
        if step == "restart":
            outbox.save()
            outbox.close()
            outbox = Outbox(path, ["fleet"], capacity=4)
            outbox.save()
            late, alerts = late + alerts, []
        elif step != "deliver":
            outbox.add("fleet", [{"type": step, "id": str(number)}])
            (alerts if step == "alert" else windows).append(str(number))
            if len(alerts + late + windows) > 4:
                (windows or late or alerts).pop(0)
        elif alerts or late or windows:
            message = outbox.first("fleet")
            assert message["id"] == (alerts or late or windows).pop(0)
            outbox.remove("fleet", message)
    assert drain(outbox) == alerts + late + windows
    outbox.close()


def test_outbox_saves_later_what_it_could_not_save(tmp_path):
    (tmp_path / "disk").write_text("in the way")
    path = tmp_path / "disk" / "outbox.sqlite"
    with closing(Outbox(path, ["fleet"])) as outbox:
        outbox.add("fleet", [{"type": "alert", "id": "a"}])
        with pytest.raises(FileExistsError):
            outbox.save()
        (tmp_path / "disk").unlink()
        outbox.save()
        with pytest.raises(LidwatchError, match="another monitor"):
            Outbox(path, ["fleet"]).save()
    with closing(Outbox(path, ["fleet"])) as outbox:
        outbox.save()
        assert drain(outbox) == ["a"]


def test_outbox_leaves_other_files_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "accounts.sqlite")) as database:
        database.execute("CREATE TABLE message (text)")
    (tmp_path / "notes.txt").write_text("not a database " * 20)
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with (
            closing(Outbox(path, ["fleet"])) as outbox,
            pytest.raises(LidwatchError, match="--outbox"),
        ):
            outbox.save()
        assert path.read_bytes() == before


def test_alerts_wait_for_the_broker_and_keep_their_ids(tmp_path, broker, tick, problems):
    destination = mqtt(f"{broker.address}/acme/trucks")
    with Subscriber(broker.port) as fleet, delivering(tmp_path, destination, problems) as delivery:
        delivery.take(first := tick("microsleep"))
        wait_for(lambda: fleet.messages(kind="microsleep"))
        broker.stop()
        delivery.take(second := tick("sleep"))
        wait_for(lambda: "mqtt" in problems.current())
        broker.start()
        wait_for(lambda: fleet.messages(kind="sleep") and not problems.current())
        delivery.take(tick(state="stopped"))
        delivery.close()
        wait_for(lambda: fleet.messages(state="stopped"))
    alerts = {each["id"]: (topic, each) for topic, each in fleet.received if "kind" in each}
    assert list(alerts.values()) == [
        ("acme/trucks/cab/alert", each.messages[0]) for each in (first, second)
    ]
    assert fleet.received[-1][0] == "acme/trucks/cab/status"
    assert fleet.received[-1][1]["state"] == "stopped"


def test_a_killed_monitor_is_lost_and_its_last_seen_time_stays(tmp_path, broker, naps_clip):
    options = ("--mqtt", broker.address, "--out", tmp_path, "--device", "cab-7", "--no-dashboard")
    with Subscriber(broker.port) as fleet, MonitorProcess(naps_clip, *options) as monitor:
        wait_for(lambda: fleet.messages(state="learning", device="cab-7"))
        monitor.end(signal.SIGKILL)
        wait_for(lambda: fleet.messages(state="lost", device="cab-7"))
    with Subscriber(broker.port) as later:
        (lost,) = wait_for(lambda: later.messages(type="status", state="lost"))
        seen = wait_for(lambda: later.messages(type="last_seen"))[-1]
    assert seen["utc"] >= fleet.messages(state="learning")[-1]["utc"]
    assert (seen["last_state"], lost["format_version"]) == ("learning", 1)


def test_every_recorded_alert_arrives_through_kills_and_outages(tmp_path, naps_clip):
    program("mosquitto")
    outcome = run_kills(tmp_path, naps_clip, kills=3, longest_life_s=0.5)
    assert outcome.recorded >= 3
    assert outcome.broker_stops > 0
    assert (outcome.missing, outcome.under_two_ids, outcome.unfinished_folders) == (0, 0, 0)


def test_mqtt_over_tls_checks_the_certificate_and_logs_in(tmp_path, tick, monkeypatch):
    (authority, certificate, key), users = issue(tmp_path / "tls"), tmp_path / "users"
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", users, "cab", PASSWORD], check=True)
    lines = (f"certfile {certificate}", f"keyfile {key}", f"password_file {users}")
    (tmp_path / "password").write_text(f"{PASSWORD}\r\n")
    alert = tick("sleep").messages[0]

    def log_in(client):
        client.tls_set_context(tls_context(authority))
        client.username_pw_set("cab", PASSWORD)

    with (
        Broker(tmp_path, *lines, program=program("mosquitto")) as broker,
        Subscriber(broker.port, log_in) as fleet,
    ):
        address = f"mqtts://127.0.0.1:{broker.port}"
        monkeypatch.setenv("LIDWATCH_MQTT_USER", "cab")
        monkeypatch.setenv("LIDWATCH_MQTT_PASSWORD", "wrong")
        with pytest.raises(OSError, match=r"not trusted.*--ca-file"):
            mqtt(address).send(alert)
        with pytest.raises(OSError, match=r"refused the connection.*Not authorized"):
            mqtt(address, ca_file=authority).send(alert)
        monkeypatch.setenv("LIDWATCH_MQTT_PASSWORD_FILE", str(tmp_path / "password"))
        destination = mqtt(address, ca_file=authority)
        destination.send(alert)
        destination.close(None)
        assert wait_for(lambda: fleet.messages(type="alert")) == [alert]


def test_webhook_retries_under_one_key_and_follows_no_redirect(
    tmp_path, tick, problems, monkeypatch
):
    monkeypatch.setenv("LIDWATCH_WEBHOOK_TOKEN", PASSWORD)
    answers = iter([503, 307, 204])
    with web_server(lambda _: next(answers)) as (address, requests):
        destination = webhook(f"{address}/in/läb?key={PASSWORD}")
        with delivering(tmp_path, destination, problems) as delivery:
            delivery.take(sent := tick("sleep"))
            assert PASSWORD not in wait_for(problems.current)["webhook"]
            wait_for(lambda: len(requests) == 3 and not problems.current())
    alert = sent.messages[0]
    for path, headers, body, _ in requests:
        assert (path, body) == (f"/in/l%C3%A4b?key={PASSWORD}", alert)
        assert headers["Idempotency-Key"] == alert["id"]
        assert headers["Authorization"] == f"Bearer {PASSWORD}"


def kinds(requests):
    return [body["kind"] for _, _, body, _ in requests]


@pytest.mark.parametrize("status", [400, 415, 422])
def test_refused_alerts_are_set_aside_and_counted(tmp_path, tick, problems, status):
    with web_server(lambda body: status if body["kind"] == "fault" else 200) as (address, requests):
        with delivering(tmp_path, webhook(address), problems) as delivery:
            delivery.take(tick(*["fault"] * 20))
            wait_for(lambda: "Set aside: 20" in problems.current().get("webhook", ""))
            for count in (21, 22):
                delivery.take(last := tick("sleep"))
                wait_for(lambda count=count: len(requests) >= count)
        assert kinds(requests) == ["fault"] * 20 + ["sleep"] * 2
        assert last.messages[-1]["refused"] == 20
        assert f"answered {status}" in problems.current()["webhook"]
        with delivering(tmp_path, webhook(address), problems):
            wait_for(lambda: len(requests) == 42)  # nothing is lost: the next run offers them


def test_a_refused_alert_arrives_once_the_server_is_mended(tmp_path, tick, problems, monkeypatch):
    monkeypatch.setattr(delivery_module, "SET_ASIDE_S", 0.1)
    answers = iter([400, 200])
    with (
        web_server(lambda _: next(answers)) as (address, requests),
        delivering(tmp_path, webhook(address), problems) as delivery,
    ):
        delivery.take(tick("sleep"))
        wait_for(lambda: len(requests) == 2 and not problems.current())


def test_an_alert_that_crashes_the_server_holds_up_no_other(tmp_path, tick, problems):
    with (
        web_server(lambda body: 500 if body["kind"] == "fault" else 200) as (address, requests),
        delivering(tmp_path, webhook(address), problems) as delivery,
    ):
        delivery.take(tick("fault", "sleep"))
        assert wait_for(lambda: "sleep" in kinds(requests))


def test_retry_after_is_obeyed_and_then_new_alerts_go_first(tmp_path, tick, problems):
    times_s = []

    def answer(_):
        times_s.append(time.monotonic())
        return 429 if len(times_s) == 1 else 200

    with (
        web_server(answer, retry_after="2") as (address, requests),
        delivering(tmp_path, webhook(address), problems) as delivery,
    ):
        delivery.take(tick("fault", "drowsy"))
        wait_for(problems.current)
        delivery.take(tick("sleep"))
        wait_for(lambda: len(requests) == 4)
    assert times_s[1] - times_s[0] >= 2
    assert kinds(requests) == ["fault", "sleep", "drowsy", "fault"]


def test_alerts_go_only_to_the_address_that_they_were_queued_for(tmp_path, tick, problems, caplog):
    is_up = threading.Event()
    with web_server(lambda _: 200 if is_up.is_set() else 503) as (address, requests):
        with delivering(tmp_path, webhook(f"{address}/a?key={PASSWORD}"), problems) as delivery:
            delivery.take(tick("sleep"))
        assert PASSWORD.encode() not in (tmp_path / "outbox.sqlite").read_bytes()
        is_up.set()
        requests.clear()
        with delivering(tmp_path, webhook(f"{address}/b"), problems) as delivery:
            delivery.take(tick("drowsy"))
            wait_for(lambda: requests)
        assert "1 messages in it wait for another address" in caplog.text
        with delivering(tmp_path, webhook(f"{address}/a?key={PASSWORD}"), problems):
            wait_for(lambda: len(requests) >= 2)
    assert [(path[:2], body["kind"]) for path, _, body, _ in requests] == [
        ("/b", "drowsy"),
        ("/a", "sleep"),
    ]


def test_turning_tls_on_or_changing_the_login_keeps_the_queue():
    assert webhook("http://localhost/a").key == webhook("https://u:p@localhost:443/a").key
    assert mqtt("mqtt://localhost/a").key == mqtt("mqtts://u:p@localhost/a").key
    assert mqtt("mqtt://localhost/a").key != mqtt("mqtt://localhost:1884/a").key


def test_webhook_over_tls_checks_the_certificate_and_logs_in(tmp_path, tick):
    identity, alert = issue(tmp_path / "tls"), tick("sleep").messages[0]
    with web_server(lambda _: 200, identity) as (address, requests):
        with pytest.raises(OSError, match=r"not trusted.*--ca-file"):
            webhook(address).send(alert)
        with pytest.raises(OSError, match="mismatch"):
            webhook(address.replace("127.0.0.1", "localhost"), ca_file=identity.authority).send(
                alert
            )
        assert not requests
        webhook(address.replace("//", "//cab:p%C3%A4ss@"), ca_file=identity.authority).send(alert)
    ((_, headers, body, _),) = requests
    assert (body, headers["Authorization"]) == (alert, "Basic Y2FiOnDDpHNz")


@contextmanager
def radio_link(port):
    """A relay to `port`, and a function that drops its links so that only the client notices."""
    listener, near_ends, far_ends, uplinks = socket.create_server(("127.0.0.1", 0)), [], [], []

    def pass_on(source, target):
        with suppress(OSError):
            while content := source.recv(4096):
                target.sendall(content)

    def accept():
        with suppress(OSError):
            while True:
                near_ends.append(near := listener.accept()[0])
                far_ends.append(far := socket.create_connection(("127.0.0.1", port)))
                uplinks.append(threading.Thread(target=pass_on, args=(near, far), daemon=True))
                uplinks[-1].start()
                threading.Thread(target=pass_on, args=(far, near), daemon=True).start()

    def close_far_ends():
        for uplink in uplinks:  # what the client said last must have passed
            uplink.join(60)
        for far in far_ends:
            with suppress(OSError):
                far.shutdown(socket.SHUT_RDWR)

    threading.Thread(target=accept, daemon=True).start()
    try:
        yield (
            f"mqtt://127.0.0.1:{listener.getsockname()[1]}",
            lambda: near_ends[-1].shutdown(socket.SHUT_RDWR),
            close_far_ends,
        )
    finally:
        for each in (listener, *near_ends, *far_ends):
            each.close()


@pytest.mark.parametrize("has_reconnected", [True, False])
def test_the_will_of_a_dropped_link_cannot_follow_a_clean_stop(
    tmp_path, broker, tick, problems, has_reconnected
):
    with Subscriber(broker.port) as fleet, radio_link(broker.port) as (address, drop, expire):
        with delivering(tmp_path, mqtt(address), problems) as delivery:
            delivery.take(tick())
            wait_for(lambda: fleet.messages(state="watching"))
            drop()
            if has_reconnected:
                wait_for(lambda: len(fleet.messages(state="watching")) >= 2)
            delivery.take(tick(state="stopped"))
        wait_for(lambda: fleet.messages(state="stopped"))
        expire()  # as the broker's keep-alive would, 30 s later
        time.sleep(0.5)
        with Subscriber(broker.port) as later:
            assert wait_for(lambda: later.messages(type="status"))[-1]["state"] == "stopped"


def test_a_broker_that_needs_a_client_id_gets_one(tmp_path, tick, monkeypatch):
    rules = ("allow_anonymous true", "allow_zero_length_clientid false", "clientid_prefixes cab-")
    with Broker(tmp_path, *rules, program=program("mosquitto")) as broker:
        with pytest.raises(OSError, match=r"refused the connection \(Not authorized"):
            mqtt(broker.address).tend(None)
        monkeypatch.setenv("LIDWATCH_MQTT_CLIENT_ID", "cab-17")
        destination = mqtt(broker.address)
        destination.send(tick("sleep").messages[0])
        destination.close(None)
