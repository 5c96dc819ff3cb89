"""Finds the rules and options of a match that an older or newer Sixgun may have set up."""

from typing import Any

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from sixgun import games
from sixgun.engine._envelopes import holds, unwrap
from sixgun.engine._records import FORMAT_VERSION
from sixgun.errors import BadLog, BadSetup, NewerRules
from sixgun.games import AnyGame, UnknownGame
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import Header


def game_of(header: Header) -> AnyGame:
    """Return the game under the header's rules, or under our newest if we do not know those.

    That is enough to show a match or to take a seat in it. To referee it, call `check_rules` first.
    """
    game = games.get(header.game)
    older = 1 <= header.rules_version < game.rules_version
    return game.at_version(header.rules_version) if older else game


def options_of(game: AnyGame, envelope: GameOptions) -> Any:
    """Return a copy of stored options, with the default of each option that was added since."""
    stored = unwrap(game, envelope)
    try:
        return game.settle(stored)
    except BadSetup:
        # A newer server may allow more than we do, and a bot can still play there.
        return stored.FromString(stored.SerializeToString())


def same_options(one: GameOptions, other: GameOptions, game: AnyGame) -> bool:
    """Whether two envelopes set up the same game, though one may be older than an option."""
    if not (holds(game, one) and holds(game, other)):
        return False
    return bool(options_of(game, one) == options_of(game, other))


def check_rules(header: Header) -> None:
    """Raise NewerRules if this match needs an upgrade or a plug-in, or BadLog if it is unsound."""
    if header.format_version > FORMAT_VERSION:
        raise NewerRules(f"written in log format {header.format_version}: upgrade Sixgun")
    try:
        game = game_of(header)
        if header.rules_version > game.rules_version:
            raise NewerRules(
                f"played under version {header.rules_version} of the {game.name} rules, "
                f"and this Sixgun knows up to {game.rules_version}: upgrade it"
            )
        if not header.rules_version:
            raise BadLog("altered: the header has no rules version")
        stored = unwrap(game, header.options)
        if _has_unknown_option(stored):
            raise NewerRules(
                f"played with a {game.name} option that this Sixgun does not know: upgrade it"
            )
        game.check_seats(len(header.players))
        settled = game.settle(stored)
    except UnknownGame as error:
        raise NewerRules(str(error)) from None
    except BadSetup as error:
        raise BadLog(str(error)) from None
    # An option that is absent was added after the match was played, and takes its default.
    changed = any(getattr(settled, field.name) != value for field, value in stored.ListFields())
    if changed or not holds(game, header.options):
        raise BadLog(f"altered: the options are not those of a {game.name} match")


def _has_unknown_option(options: Message) -> bool:
    return len(UnknownFieldSet(options)) > 0 or any(
        field.enum_type is not None and value not in field.enum_type.values_by_number
        for field, value in options.ListFields()
    )
