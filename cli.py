"""The `markerlab` command. Its subcommands are in `commands/`, a file for each area."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from analysis.errors import UserError
from commands import batches, dashboard, data, design, public_data, runs, users  # noqa: F401  (each adds its commands)
from commands.root import markerlab


def _exit(message: str, code: int) -> NoReturn:
    click.echo(" ".join(message.split()), err=True)
    sys.exit(code)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line on `arguments` (default: the process's own). A mistake exits with one line."""
    gc.set_threshold(10_000)  # or the collector walks the libraries again and again while they load
    atexit.register(gc.freeze)  # spares the last collection of every loaded library
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        markerlab.main(arguments, "markerlab", standalone_mode=False)
    except click.Abort:
        _exit("Stopped.", 130)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _exit(f"Error: {error.format_message()}", error.exit_code)
    except UserError as error:
        _exit(f"Error in {error.field}: {error}" if error.field else f"Error: {error}", 1)
    except OSError as error:
        _exit(f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""), 1)


if __name__ == "__main__":
    main()
