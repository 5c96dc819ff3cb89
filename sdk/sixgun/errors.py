"""The errors that Sixgun raises for bad input. Each message is one line that names the cause."""

__all__ = [
    "BadBot",
    "BadLog",
    "BadSetup",
    "IllegalAction",
    "MalformedAction",
    "MissingExtra",
    "NewerRules",
    "SixgunError",
]


class SixgunError(Exception):
    """The base of them all. Commands print it without a traceback."""


class BadSetup(SixgunError, ValueError):
    """An unknown game or option, or a seat count or clock that cannot be played."""


class BadBot(SixgunError):
    """A bot that cannot be found or loaded."""


class BadLog(SixgunError):
    """A log that is empty, foreign, truncated or altered."""


class NewerRules(BadLog):
    """A log whose rules, options or format only a newer Sixgun knows. It may well be sound."""


class IllegalAction(SixgunError, ValueError):
    """An action of the game that this seat may not play now."""


class MalformedAction(SixgunError, ValueError):
    """Something that is not an action of the game at any moment."""


class MissingExtra(SixgunError, ImportError):
    """A feature whose optional dependencies are not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra: in a checkout, run pip install '.[{extra}]'"
        )
