"""The population's margins, to which a panel is weighted."""

import unicodedata
from pathlib import Path

from hustings.campaign import Campaign, Margin
from hustings.errors import InputError
from hustings.inputs.cells import number, region_finder
from hustings.inputs.columns import Layout, key
from hustings.inputs.lists import entries_in

POPULATION = Layout(
    "population",
    {
        "attribute": "variable",
        "value": "level category group",
        "share": "percent proportion population",
    },
)


def spelling(text: str) -> str:
    """The form in which attributes and their values are compared and shown.

    >>> spelling("Some  College"), spelling("18\\N{EN DASH}34")
    ('some college', '18-34')
    """
    plain = unicodedata.normalize("NFKC", text).lower().replace("\N{EN DASH}", "-")
    return " ".join(plain.split()).removesuffix(".")


def read_population(path: Path, campaign: Campaign) -> tuple[Margin, ...]:
    """Each attribute's shares are scaled to sum to 1, so percentages and head counts will do."""
    sizes: dict[str, dict[str, float]] = {}
    entries = list(entries_in(path, POPULATION, "attribute value share"))
    are_counts = any((number(entry["share"]) or 0) > 100 for _, entry in entries)  # as in 1,200
    for place, entry in entries:
        attribute, value = spelling(entry["attribute"]), spelling(entry["value"])
        if value == "total":
            continue  # the sum of the attribute's other values
        if key(attribute) == "region":
            if not (region := region_finder(campaign.regions)(entry["value"])):
                raise InputError(f'{place}: region "{value[:60]}" is not in the campaign')
            value = region
        size = number(entry["share"].removesuffix("%").strip(), are_counts)
        if size is None or not 0 < size < 1e12:
            raise InputError(f'{place}: share "{entry["share"][:60]}" is not a number above 0')
        if sizes.setdefault(attribute, {}).setdefault(value, size) != size:
            raise InputError(
                f'{place}: {attribute} "{value[:60]}" is listed before, with another share'
            )
    return tuple(
        Margin(attribute, value, size / sum(values.values()))
        for attribute, values in sorted(sizes.items())
        for value, size in sorted(values.items())
    )
