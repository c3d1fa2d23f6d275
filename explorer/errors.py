"""The error that is shown to users as it stands."""


class InputError(ValueError):
    """A problem with a file or a setting. Its message is one line: the cause, then the remedy."""
