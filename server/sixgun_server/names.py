"""What owners, bots, versions and ladders may be called.

Names end up in logs, URLs, file names, terminals and spreadsheets, so they are plain ASCII and
start with a letter or a digit.
"""

import re
from functools import cache

from sixgun.errors import SixgunError
from sixgun.games import AnyGame
from sixgun.loading import load_bot, registered_bots
from sixgun.opponents import default_opponent
from sixgun_server.errors import Invalid, Taken

NAME_CHARACTERS = 32
VERSION_CHARACTERS = 64
REMARK_CHARACTERS = 200

NAME = re.compile(rf"[A-Za-z0-9][A-Za-z0-9_-]{{0,{NAME_CHARACTERS - 1}}}")
NAME_RULE = (
    f"1 to {NAME_CHARACTERS} ASCII letters, digits, '-' and '_', starting with a letter or digit"
)
_VERSION = re.compile(rf"[A-Za-z0-9][A-Za-z0-9._+-]{{0,{VERSION_CHARACTERS - 1}}}")


@cache
def house_bot_names() -> tuple[str, ...]:
    return tuple(registered_bots())


@cache
def house_bot_refusal(bot: str, game: AnyGame) -> str:
    """Say why an installed bot cannot play a game, or return ""."""
    try:
        load_bot(bot, game)
    except SixgunError as error:
        return str(error)
    return ""


def default_house_bots(game: AnyGame) -> list[str]:
    """Return `random`, and a stronger bot that can play the game, if there is one."""
    return list(dict.fromkeys(["random", default_opponent(game)]))


def check_name(kind: str, name: str) -> None:
    if not NAME.fullmatch(name):
        raise Invalid(f"{_quoted(name)} cannot name {kind}: use {NAME_RULE}")


def check_new_name(kind: str, name: str) -> None:
    check_name(kind, name)
    # Copies of a house bot are numbered: random-2, random-3.
    stem = re.sub(r"-\d+$", "", name).lower()
    if stem in ("house", "visitor", *map(str.lower, house_bot_names())):
        raise Taken(f"the name {name!r} is kept for the house: choose another")


def check_version(version: str) -> None:
    if not _VERSION.fullmatch(version):
        raise Invalid(
            f"{_quoted(version)} cannot name a version: use 1 to {VERSION_CHARACTERS} ASCII "
            "letters, digits, '.', '_', '+' and '-', starting with a letter or digit"
        )


def check_remark(kind: str, text: str) -> None:
    """Check an operator's reason or label."""
    if len(text) > REMARK_CHARACTERS or not text.isprintable():
        raise Invalid(f"{kind} is one line of at most {REMARK_CHARACTERS} characters")


def void_reason(text: str) -> str:
    """Check the reason for a void, and return it trimmed."""
    check_remark("a reason", reason := text.strip())
    if not reason:
        raise Invalid("give a reason: it is shown with the match")
    return reason


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:80]}...")
