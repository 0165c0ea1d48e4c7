"""A ceiling on the depth of JSON that is the same on every Python and at any depth of its stack."""

import numpy as np

from hustings.inputs.ledger import Refused

DEEPEST = 512
QUOTE, BACKSLASH, OPEN, CLOSE = b'"\\{}'
CURLY = ord("{") - ord("[")
"""The one bit in which a curly bracket differs from a square one."""


def require_shallow(value: bytes) -> None:
    if len(value) <= DEEPEST:
        return
    data = np.frombuffer(value, np.uint8)
    opens = (data | CURLY) == OPEN
    if np.count_nonzero(opens) <= DEEPEST:
        return
    brackets = np.flatnonzero(opens | ((data | CURLY) == CLOSE))
    outside_strings = brackets[_string_ends(value).searchsorted(brackets) & 1 == 0]
    if (opens[outside_strings].view(np.int8) * 2 - 1).cumsum().max(initial=0) > DEEPEST:
        raise Refused("nested too deeply", f"over {DEEPEST} levels")


def _string_ends(value: bytes) -> np.ndarray:
    """Where the quotes are that are not escaped."""
    data = np.frombuffer(value, np.uint8)
    quotes = np.flatnonzero(data == QUOTE)
    escaped = data[quotes - 1] == BACKSLASH
    if (data[quotes[escaped] - 2] == BACKSLASH).any():  # the backslash may be escaped itself
        data = np.frombuffer(value.replace(b"\\\\", b"  "), np.uint8)
        escaped = data[quotes - 1] == BACKSLASH
    return np.compress(~escaped, quotes)
