"""Everything that can go wrong for a caller. Each message names the cause and, where there is one, the fix."""


class RatingsError(Exception):
    """The base of every error that this package raises on purpose."""


class Invalid(RatingsError, ValueError):
    """The input cannot be used, and nothing was written. `field` says where the fault is."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field

    def at(self, position: int, size: int) -> "Invalid":
        """This error, placed in a batch of the given size."""
        if size == 1:
            return self
        place = f"[{position}].{self.field}" if self.field else f"[{position}]"
        return type(self)(f"{place}: {self}", place)


class TooLarge(Invalid):
    """The input is past a stated limit."""


class NotFound(RatingsError, LookupError):
    """There is no such catalog, key or retraction."""


class Refused(RatingsError):
    """The request is well formed, but what is stored rules it out. Sending it again will not help."""


class Conflict(RatingsError):
    """Another transaction got in the way. Roll back and try again."""


class AlreadyRunning(Conflict):
    """Another run is at work on the catalog, and will do what this one would have done."""


class Unavailable(RatingsError):
    """The database cannot be reached or used. Every write is safe to send again."""


class SchemaMismatch(Unavailable):
    """The database's tables belong to another version of this package."""
