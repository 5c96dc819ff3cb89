"""Loads a bot for local play."""

from sixgun.games import AnyBot, AnyGame
from sixgun.loading import load_bot
from sixgun.runtime.hooks import OutOfTime as OutOfTime
from sixgun.runtime.hooks import asker as asker
from sixgun.runtime.hooks import cut_short_after as cut_short_after
from sixgun.runtime.hooks import finish as finish
from sixgun.runtime.hooks import globals_seeded, set_up
from sixgun.runtime.importing import checked_bot

global_luck = globals_seeded
_ready: set[type[AnyBot]] = set()


def ready(bot: str | type[AnyBot], game: AnyGame) -> type[AnyBot]:
    with globals_seeded(0):
        kind = load_bot(bot, game) if isinstance(bot, str) else checked_bot(bot, game, repr(bot))
    if kind not in _ready:
        with globals_seeded(0):
            set_up(kind)
        _ready.add(kind)
    return kind
