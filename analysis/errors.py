"""The one exception that is the user's to fix, as opposed to a crash."""


class UserError(Exception):
    """A mistake in the input, worded for a researcher: it names the offender and the fix.

    `field` is the dotted place in the spec (`train.response`, `cohorts.0.time`, `options.models`),
    so that the form can show the message next to it.
    """

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
