"""The `hustings` command. A command imports what it needs when it runs, so that help is quick."""

import sys
from importlib import import_module
from pathlib import Path

import typer

from hustings.errors import HustingsError, InputError

app = typer.Typer(
    help="Follow political preference through a campaign.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for file in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    if commands := getattr(import_module(f"hustings.cli.{file.stem}"), "app", None):
        app.add_typer(commands)


@app.callback()
def hustings() -> None:
    pass


def main() -> None:
    try:
        app()
    except HustingsError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
