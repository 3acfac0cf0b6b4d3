"""The exceptions that users are meant to read, and making any message safe to print."""

import re

# An address that was taken for a path has lost a slash. Those that lidwatch names have two.
_ADDRESS_AS_PATH = re.compile(
    r"\b(rtsps?|rtmps?|https?|mqtts?):[/\\](?![/\\]).*?(?=: |$)", re.IGNORECASE
)


class LidwatchError(Exception):
    """A problem that the user can mend. The message is one line: the thing, the cause, the cure."""

    def __init__(self, message: str) -> None:
        super().__init__(hide_addresses(message))


class WrongKindError(LidwatchError):
    """The file is not what was asked for at all, as opposed to a faulty one."""


def hide_addresses(text: str) -> str:
    """`text` without any address that was given in place of a file, as it may hold a password."""
    return _ADDRESS_AS_PATH.sub(r"\1://…", text)


def printable(text: object) -> str:
    """`text` on one line, without control characters."""
    return "".join(letter if letter.isprintable() else "?" for letter in str(text))
