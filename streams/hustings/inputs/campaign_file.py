"""The campaign file, with its paths resolved and its regions filled in."""

import tomllib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hustings.campaign import Campaign
from hustings.errors import InputError
from hustings.inputs.first import read_regions


def load_campaign(path: Path | str) -> Campaign:
    file = Path(path) / "campaign.toml" if Path(path).is_dir() else Path(path)

    def beside(kind: type, name: object) -> Path:
        if kind is not Path or not isinstance(name, str):
            raise TypeError("Expected a file's name in quotes")
        return (file.parent / Path(name).expanduser()).resolve()

    try:
        settings = tomllib.loads(file.read_text("utf-8-sig"))
        campaign = msgspec.convert(settings, Campaign, dec_hook=beside)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    return campaign if campaign.regions else replace(campaign, regions=read_regions(campaign))
