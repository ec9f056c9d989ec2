"""The errors that users are meant to read."""


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names it and says what to do."""


class StoreError(OSError):
    """Stored data is missing, damaged or of a later format."""


class Damaged(StoreError):
    """Stored files are missing, or do not match their manifest."""


class DamagedStage(StoreError):
    """A cached stage failed its check while it was read. Running again rebuilds it."""


class Unreachable(StoreError):
    """A remote store does not answer at present."""
