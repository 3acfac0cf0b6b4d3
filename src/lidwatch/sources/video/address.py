"""Network addresses, which may hold a password and so are never shown as they were given."""

from collections.abc import Sequence
from urllib.parse import SplitResult, urlsplit

from lidwatch.errors import LidwatchError


def split_address(what: str, address: str, schemes: Sequence[str]) -> SplitResult:
    """The parts of a sound address. The errors name `what` it is for, and quote none of it."""
    advice = "In a password, write / ? # @ [ ] and spaces as %2F %3F %23 %40 %5B %5D %20."
    try:
        parts = urlsplit(address.strip())
        is_sound = bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_sound = False
    # A later @ means that a password's own / ? or # has cut the host short.
    if not is_sound or "@" in parts.path + parts.query + parts.fragment:
        raise LidwatchError(f"{what}: write the address as {schemes[0]}://host:port/…. {advice}")
    if parts.scheme not in schemes:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise LidwatchError(f"{what}: the address must start with {starts}.")
    return parts


def public_name(parts: SplitResult) -> str:
    """The scheme, host and port alone. Some cameras take the password in the path or query."""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
