"""The failures that a caller can expect."""


class MemrouteError(Exception):
    """An expected failure. Its message names the cause and the next step."""


class InputError(MemrouteError):
    """A file, setting or argument cannot be used. Nothing was changed."""


class ModelError(MemrouteError):
    """A model cannot be downloaded, loaded or used."""


class StoreError(MemrouteError):
    """The workspace cannot be read or written."""
