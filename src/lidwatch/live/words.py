"""The monitor's codes as people read them."""

from lidwatch.output.verdict import UNSEEN_REASONS


def plain_reason(reason: str) -> str:
    """An alert's reason, in which a `fault` ends with a code such as `no_frames`."""
    start, colon, code = reason.rpartition(": ")
    return f"{start}{colon}{UNSEEN_REASONS.get(code, code)}"
