"""The errors that users are meant to read."""


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names it and says what to do."""


class StoreError(OSError):
    """Stored data is missing, damaged or of a later format."""
