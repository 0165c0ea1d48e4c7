"""The `hustings` command. A command imports what it needs when it runs, so that help is quick."""

import ctypes
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from hustings.errors import HustingsError, InputError

M_ARENA_MAX = -8

app = typer.Typer(
    help="Follow political preference through a campaign.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for file in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    if commands := getattr(import_module(f"hustings.cli.{file.stem}"), "app", None):
        app.add_typer(commands)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"hustings {version('hustings')}")
        raise typer.Exit


@app.callback()
def hustings(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and none can use what another has freed."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)


def main() -> None:
    # The matrices are small, and BLAS's idle threads spin on the cores that Polars needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _share_one_heap()
    try:
        app()
    except HustingsError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:  # a full disk, a folder that cannot be written
        print(f"{error.filename or 'hustings'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(1)
