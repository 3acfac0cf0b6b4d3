"""Network addresses, which may hold a password, and what makes a connection safe for one."""

import ipaddress
import re
import ssl
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from lidwatch.errors import LidwatchError

_TLS_SCHEMES = ("https", "mqtts", "rtsps")
_SECRET_PARAMETER = re.compile(r"(pass|passwd|password|pwd|token|key|secret)=", re.IGNORECASE)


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


def is_loopback(host: str) -> bool:
    """Whether `host` can only mean this machine."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def uses_tls(parts: SplitResult) -> bool:
    """Whether the connection is encrypted."""
    return parts.scheme in _TLS_SCHEMES


def refuse_plaintext_secret(part: str, parts: SplitResult, has_other_secret: bool = False) -> None:
    """Refuse a secret, in the address or beside it, that would leave this machine unencrypted."""
    is_in_address = parts.password or _SECRET_PARAMETER.search(f"{parts.path}?{parts.query}")
    is_private = uses_tls(parts) or is_loopback(str(parts.hostname))
    if (is_in_address or has_other_secret) and not is_private:
        raise LidwatchError(
            f"{public_name(parts)}: its password or token would cross the network unencrypted. "
            f"Use {parts.scheme}s://, or on a network that you trust add --allow-plaintext {part}."
        )


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Checks a server's certificate and name, against `ca_file` or the system's authorities."""
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise LidwatchError(f"{ca_file}: missing, or no certificate. Give a PEM file.") from error
    # Python 3.13 turned both on. The first refuses the authorities that plain `openssl` makes.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def why_unreachable(error: BaseException) -> str:
    """The cause of a failed connection in a few words, found in `error` or behind it."""
    while not isinstance(error, OSError) and (inner := error.__cause__ or error.__context__):
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its certificate is not trusted ({error.verify_message.rstrip('.')}). Use the name "
            "that it was issued for, and give the authority that signed it with --ca-file"
        )
    if isinstance(error, ssl.SSLError):
        return f"no TLS connection could be made ({error.reason}). Check the scheme and the port"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return (error.strerror or str(error)) if isinstance(error, OSError) else "no proper answer"
