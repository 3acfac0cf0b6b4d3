"""A private certificate authority, made with plain `openssl` as a fleet's installer would."""

import ssl
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.support import program

_NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"


class Identity(NamedTuple):
    """A server's certificate and key, and the authority that signed it."""

    authority: Path
    certificate: Path
    key: Path

    def secure(self, server):
        """Make an `http.server` speak TLS."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        server.socket = context.wrap_socket(server.socket, server_side=True)


def issue(folder, name="IP:127.0.0.1"):
    folder.mkdir()
    (folder / "names").write_text(f"subjectAltName={name}\n")
    for command in (
        f"req -x509 {_NEW_KEY} -subj /CN=fleet -keyout ca.key -out ca.pem",
        f"req {_NEW_KEY} -subj /CN=server -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names "
        "-out server.pem",
    ):
        arguments = [program("openssl"), *command.split()]
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    return Identity(folder / "ca.pem", folder / "server.pem", folder / "server.key")
