"""Errors whose message names the cause and the fix. The command line prints them as they are."""


class StaykateError(Exception):
    """A problem that the user can put right."""


class InputError(StaykateError, ValueError):
    """A file, or a record in it, cannot be used."""


class ConfigError(StaykateError, ValueError):
    """A setting is missing, unknown or out of range."""


class SavedDataError(StaykateError, ValueError):
    """A saved pipeline, cache or run state is damaged, or comes from a newer release."""


class ModelError(StaykateError, RuntimeError):
    """A model cannot be loaded or reached, so no further sentence can be answered."""


class DownloadError(StaykateError, RuntimeError):
    """A corpus cannot be downloaded, or is not the expected one."""


class UnreadableAnswer(StaykateError, ValueError):
    """One reply holds no answer. It fails its sentence and nothing else."""
