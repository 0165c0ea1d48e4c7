"""Every stored format carries a version, and one from a later release is refused."""

from typing import Any

from msgspec import Struct

from hustings.errors import InputError


class Stamp(Struct):
    """Decoded before the rest, which a later release may have laid out in any other way."""

    format: int


def require_known(found: int, newest: int, what: object) -> None:
    if found > newest:
        raise InputError(
            f"{what}: written by a later release of Hustings, in format {found}. "
            f"This one reads up to format {newest}: upgrade it"
        )


def upgraded_model(served: dict[str, Any]) -> dict[str, Any]:
    """In format 1, the posts' model held the scorer that it served under `self_trained`."""
    if scorer := (served["model"] or {}).pop("self_trained", None):
        served["model"]["scorer"] = scorer
    return served
