"""The monitor's codes as people read them."""

from lidwatch.output.verdict import UNSEEN_REASONS

_PARTS = {
    "lsl": "Lab Streaming Layer",
    "mqtt": "Delivery to the MQTT broker",
    "outbox": "Saving undelivered messages",
    "profile": "The driver's profile",
    "quota": "The quota on results",
    "results": "Recording",
    "vehicle": "Speed and ignition",
    "webhook": "Delivery to the webhook",
    "webhook_episodes": "Delivery of episodes to the webhook",
}


def plain_reason(reason: str) -> str:
    """An alert's reason, in which a `fault` ends with a code such as `no_frames`."""
    start, colon, code = reason.rpartition(": ")
    return f"{start}{colon}{UNSEEN_REASONS.get(code, code)}"


def sentence(text: str) -> str:
    """`text` with a capital and a full stop."""
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def plain_problem(part: str, problem: str) -> str:
    """One entry of a status's `problems`."""
    return sentence(f"{_PARTS.get(part, part)}: {problem}")
