"""The two ways in which a command stops with a message instead of a traceback."""


class HustingsError(Exception):
    """The work failed. Exit status 1."""


class InputError(HustingsError):
    """A wrong call or an unusable input. Exit status 2."""
