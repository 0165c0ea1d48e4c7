"""`hustings init`."""

import re
import secrets
import shlex
import sys
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated

import typer

from hustings.errors import InputError

app = typer.Typer()

HEADERS = {
    "roster.csv": "account,party,name\n",
    "polls.csv": "region,end,published,pollster,sample_size,First,Second\n",
    "regions.csv": "region,name,population,seats\n",
    "answers.csv": "user,party\n",
}
TABLES = {"polls": ["polls.csv"], "posts": ["roster.csv"], "panel": ["polls.csv", "answers.csv"]}
USUAL_TABLES = ["roster.csv", "polls.csv", "regions.csv"]


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    paths: Annotated[
        list[str] | None,
        typer.Option("--for", metavar="|".join(TABLES), help="Only what this needs. Repeatable."),
    ] = None,
) -> None:
    """Write a commented campaign to fill in, its tables, and its pseudonym secret."""
    if unknown := [path for path in paths or () if path not in TABLES]:
        raise InputError(f'--for "{unknown[0]}": choose from {", ".join(TABLES)}')
    tables = [table for path in paths for table in TABLES[path]] if paths else USUAL_TABLES
    files = {"campaign.toml": _campaign(folder, paths or list(TABLES), tables)}
    files |= {table: HEADERS[table] for table in tables}
    told = f"Wrote {folder}. Fill in {', '.join(files)}."
    if paths != ["polls"]:
        files[".env"] = f"HUSTINGS_KEY={secrets.token_hex(32)}\n"
        told += (
            "\nA live run needs the pseudonym secret in .env. Keep it private, and load it with:\n"
            f'  export "$(cat {shlex.quote(str(folder / ".env"))})"'
        )
    if taken := [file for file in files if (folder / file).exists()]:
        raise InputError(f"{folder / taken[0]} already exists: name another folder")
    try:
        _write(files, folder)
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}") from None
    print(told, file=sys.stderr)


def _campaign(folder: Path, paths: list[str], tables: list[str]) -> str:
    from jinja2 import Template

    text = Path(__file__).with_name("init.toml.jinja").read_text(encoding="utf-8")
    name = "-".join(re.findall("[A-Za-z0-9]+", folder.resolve().name))[:80] or "campaign"
    start = date.today()
    template: Template = Template(text, trim_blocks=True)
    return template.render(
        name=name, start=start, end=start + timedelta(55), paths=paths, tables=tables
    )


def _write(files: dict[str, str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if ".env" in files:
        with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
            ignored.write("\n.env\n" if ignored.tell() else ".env\n")
        (folder / ".env").touch(mode=0o600, exist_ok=False)
    for file, text in files.items():
        (folder / file).write_text(text, encoding="utf-8")
