"""`hustings init`."""

import re
import secrets
import shlex
import sys
from datetime import date, timedelta
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from hustings.errors import InputError

app = typer.Typer()

TABLES = {
    "roster.csv": "account,party,name\n",
    "polls.csv": "region,end,published,pollster,sample_size,First,Second\n",
    "regions.csv": "region,name,population,seats\n",
}


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write a commented campaign to fill in, and its pseudonym secret."""
    template = Template(Path(__file__).with_name("init.toml").read_text(encoding="utf-8"))
    name = "-".join(re.findall("[A-Za-z0-9]+", folder.resolve().name))[:80] or "campaign"
    start = date.today()
    files = {
        "campaign.toml": template.substitute(name=name, start=start, end=start + timedelta(55)),
        **TABLES,
        ".env": f"HUSTINGS_KEY={secrets.token_hex(32)}\n",
    }
    if taken := [file for file in files if (folder / file).exists()]:
        raise InputError(f"{folder / taken[0]} already exists: name another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
            ignored.write("\n.env\n" if ignored.tell() else ".env\n")
        (folder / ".env").touch(mode=0o600, exist_ok=False)
        for file, text in files.items():
            (folder / file).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}") from None
    print(
        f"Wrote {folder}. Fill in campaign.toml, and the tables that it names.\n"
        "A live run needs the pseudonym secret in .env. Keep it private, and load it with:\n"
        f'  export "$(cat {shlex.quote(str(folder / ".env"))})"',
        file=sys.stderr,
    )
