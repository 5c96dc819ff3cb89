"""Chooses which seats of a log `replay` follows."""

from collections.abc import Callable
from pathlib import PureWindowsPath

from sixgun.errors import BadSetup
from sixgun.v1.log_pb2 import Header


def seats_of(header: Header, player: str | None, bot: str | None) -> list[int]:
    """Return the seats of the named player, or else of the player that `bot` seems to be."""
    names = [each.bot for each in header.players]
    tests: list[Callable[[str], bool]] = [lambda name: name == (player or bot)]
    if player is None and bot is not None:
        tests += [lambda name: _stem(name) == _stem(bot), lambda name: name in _own_bots()]
    for test in tests:
        found = list(dict.fromkeys(filter(test, names)))
        if len(found) > 1:
            raise BadSetup(
                f"in match {header.match_id}, {bot} could be {' or '.join(found)}: "
                "choose with --player"
            )
        if found:
            return [seat for seat, name in enumerate(names) if name == found[0]]
    return []


def _stem(name: str) -> str:
    """Reduce `new/My_bot.py,depth=2` to `my_bot`. A Windows path takes both kinds of slash."""
    return PureWindowsPath(name.partition(",")[0]).name.lower().removesuffix(".py")


def _own_bots() -> set[str]:
    from sixgun.client._logins import saved_logins

    return {name for login in saved_logins() for name in login.bots}
