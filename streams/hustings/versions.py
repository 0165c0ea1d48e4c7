"""Every stored format carries a version, and one from a later release is refused."""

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
