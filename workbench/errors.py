"""The errors that users are meant to read."""


class InputError(ValueError):
    """Bad input. The message names the cause and is shown alone, with no traceback."""


class StoreError(InputError):
    """The tracking store cannot be opened, read or written."""
