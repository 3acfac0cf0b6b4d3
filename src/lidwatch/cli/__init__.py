"""The `lidwatch` command: arguments and messages. Commands import their work late."""

import gc
import io
import os
import sys

from lidwatch.errors import LidwatchError


def main() -> None:
    """Run the command line. A problem that the user can mend is one line on standard error."""
    # The matrices are tiny, and an idle BLAS thread spins.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and next to no cycles; collecting every 700 only slows the start.
    gc.set_threshold(20_000)
    from lidwatch.cli.app import app
    from lidwatch.cli.console import complain

    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # a file's name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="lidwatch")
    except (LidwatchError, OSError) as error:
        complain(error)
        sys.exit(1)
    except ModuleNotFoundError as error:
        cure = 'Install lidwatch with the extra "[all]"; see docs/install.md.'
        complain(LidwatchError(f"this needs the package {error.name}. {cure}"))
        sys.exit(1)
    finally:
        gc.freeze()  # or Python searches every module for cycles as it ends
